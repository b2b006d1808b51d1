"""Text tables as people and their programs save them."""

import io

import numpy as np
import pytest

from .support import assert_same_bits, command

GRID = np.array([[0.5, 1250.25, -3], [2, 0.001, 4e-7]])
CLEAN = "0.5,1250.25,-3\n2,0.001,4e-7\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


@pytest.fixture
def read(tmp_path):
    """The field that a table's text gives, or the result of the command if it is to fail."""

    def read(text, *arguments, field="real[y, x]", name="t.csv", part="", status=0):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        (tmp_path / "p.gstep").write_text(f"field u: {field}")
        words = "run", "p.gstep", f"u={name}{part}", "--steps", 0, "--device", "reference", "-o", "u.npy"
        result = command(*words, *arguments, cwd=tmp_path, status=status)
        read.stderr = result.stderr
        return result.stderr if status else np.load(tmp_path / "u.npy")

    return read


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "no last line end": CLEAN.strip(),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "headings": "t,left side,u2\n" + CLEAN,
    "Latin-1 headings": b"\xb0C,\xb5m,x\n" + CLEAN.encode(),
    "title, headings and units": "Run 5, March 2024\n\nt,a,b\ns,m,1/s\n" + CLEAN,
    "padded title and empty rows": "Results,,\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
    "comments": "# one\n% two\n" + CLEAN.replace("\n", "  # 7, 8\n! three\n"),
    "quotes and spaces": '"0.5", "1250.25" ,-3\n 2 ,"0.001",4E-07\n',
    "empty columns at both sides": ",0.5,1250.25,-3,\n,2,0.001,4e-7,\n",
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": "  t    a    b\n  0.5  1250.25\t-3\n  2     .001 +4e-7\n",
    "semicolons": "sep=;\nt;a;b\n" + CLEAN.replace(",", ";"),
    "decimal commas": "Messung\nt;a;b\n" + EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": '"0,5","1250,25",-3\n2,"0,001",4e-7\n',
    "Fortran": " 5.0D-01 1.25025d+003 \u22123.\n 2.0D0 1.0-003 0.4E-06\n",
    "pandas with its index": ",0,1,2\n0,0.5,1250.25,-3\n1,2,0.001,4e-7\n",
    "R's write.csv": '"","V1","V2","V3"\n"a",0.5,1250.25,-3\n"b",2,0.001,4e-7\n',
    "R's write.table": '"V1" "V2" "V3"\n"1" 0.5 1250.25 -3\n"2" 2 0.001 4e-7\n',
}


@pytest.mark.parametrize("variant", SAME_AS_CLEAN)
def test_variant_gives_the_clean_result(read, variant):
    assert_same_bits(read(SAME_AS_CLEAN[variant], name="T.CSV"), GRID)
    assert ("labels" in read.stderr) == variant.startswith(("pandas", "R's"))


REFUSED = {
    "1,2,3\n4,5\n": "t.csv:2: this row has 2 columns, but line 1 has 3",
    "1 2\n3 4\n5 6 7\n": "t.csv:3: this row has 3 columns",
    "a,b,c\n1,,3\n4,5,6\n": "t.csv:2: column 2 is empty",
    "a,b,c\n1,2,\n4,5,\n": "t.csv:2: column 3 is empty",
    ",2,3\n4,5,6\n": "t.csv:1: column 1 is empty",
    "y/x,0.1,0.2\n0.5,1,2\n": "hold coordinates, delete both",
    "1,2\n#####,5\n": "t.csv:2: `#####` in column 1",
    '1,2\n"####", nan\n': "t.csv:2: `####` in column 1",
    "1 2\n#### 5\n": "t.csv:2: `####` in column 1",
    "v\n  ####\n1\n2\n": "t.csv:2: this line may be a comment, or a number",
    "1.5\n########\n2.5\n": "t.csv:2: this line may be a comment, or a number",
    "1.5\n2\n3\n###\n": "t.csv:4: this line may be a comment, or a number",
    "1\t\t3\n4\t5\t6\n": "t.csv:1: column 2 is empty",
    "1,2,x\n4,5,6\n": "t.csv:1: `x` in column 3 is not a number",
    "NA,NA\n4,5\n": "t.csv:1: `NA` in column 1",
    "1,2\n#N/A,5\n": "t.csv:2: `#N/A` in column 1",
    "1,2\n#DIV/0!,5\n": "t.csv:2: `#DIV/0!`",
    "1 2\n1.#INF 5\n": "t.csv:2: `1.#INF`",
    "1.2.3\n4\n": "t.csv:1: `1.2.3`",
    '1.5\n""\n4\n': "t.csv:2: column 1 is empty",
    ',0,1\n""\n""\n': "t.csv:2: column 1 is empty",
    "1,2\nTotal,3\n": "t.csv:2: `Total`",
    '"1,234.5","2,000.5"\n1,2\n': "t.csv:1: `1,234.5` in column 1 is not a plain number",
    "1,5;2\n3.5;4\n": "t.csv:2: `3.5` and `1,5` on line 1 have different decimal marks",
    "7;1.234\n12.500;4\n": "t.csv:1: `1.234` may have a decimal mark or a thousands separator",
    "7\t1,234\n12,500\t4\n": "add --decimal comma",
    "1,5\n2\n": "t.csv:2: this row has 1 column, but line 1 has 2; if the commas are decimal marks",
    "0,1,2\n0.5,1.5,2.5\n": "t.csv:1: this line may number the columns",
    "0;1\n0,5;1,5\n": "t.csv:1: this line may number the columns",
    "1,1e999\n": "t.csv:1: `1e999` in column 2 is a value that f64 cannot hold",
    "a,b\n": "t.csv:1: `a,b` is not a row of numbers",
    "# nothing\n": "t.csv is empty",
    "1,2\n".encode("utf-16"): "t.csv is not UTF-8 text",
}


@pytest.mark.parametrize("text", REFUSED)
def test_doubt_is_refused_with_its_line(read, text):
    assert REFUSED[text] in read(text, status=2)


def test_a_banner_of_hashes_is_a_comment(read):
    assert read("####\n# rates\n####\n1\n## more\n2\n", field="real[x]").tolist() == [1, 2]
    assert read("1,2\n####,\n####\n3,4\n").tolist() == [[1, 2], [3, 4]]


def test_the_decimal_mark_can_be_given(read):
    assert read("7;1.234\n", "--decimal", "point").tolist() == [[7, 1.234]]
    assert read("v\n1,5\n2\n", "--decimal", "comma", field="real[x]").tolist() == [1.5, 2]
    assert "or add --decimal comma" in read("1,5\n2,5\n", field="real[x]", status=2)


def test_nothing_is_transposed(read):
    assert read("1,2,3\n").shape == (1, 3) and read("1\n2\n3\n").shape == (3, 1)
    assert read("1,2,3\n", field="real[x]").tolist() == read("1\n2\n3\n", field="real[x]").tolist() == [1, 2, 3]
    assert "3 cells in the grid's shape, but 2" in read(CLEAN, "--shape", "3x2", status=2)


def test_doubtful_lines_of_one_column_are_reported(read):
    assert read("rate\nabout 2\n3\n\n4\n", field="real[x]").tolist() == [3, 4]
    assert "t.csv:2: `about 2` is taken for a heading" in read.stderr and "t.csv:4: empty lines" in read.stderr
    assert read("0\n0.5\n2.0\n", field="real[x]").tolist() == [0, 0.5, 2] and "t.csv:1: this 0 is taken" in read.stderr
    assert read("0.0\n0.5\n", field="real[x]").tolist() == [0, 0.5] and "t.csv" not in read.stderr


def test_a_column_is_chosen_by_name_or_number(read):
    text = 'Log\ndate,site,U,depth\n2024-01-02,"Oslo, N",1.5,7\n2024-01-03,Bodø,-4,8\n'
    for part, expected in {"": [1.5, -4], ":depth": [7, 8], ":4": [7, 8]}.items():
        assert read(text, field="real[x]", part=part).tolist() == expected
    assert read("# t u\n0 5\n1 6\n", field="real[x]").tolist() == [5, 6]
    assert "did you mean `depth`?" in read(text, field="real[x]", part=":dpeth", status=2)
    assert "t.csv:5: `Total`" in read(text + "Total,,-2.5,15\n", field="real[x]", status=2)


def test_integers_are_exact_or_refused(read):
    text = "9007199254740993,-9223372036854775808\n9.007199254740993e15,TRUE\n"
    assert read(text, field="i64[y, x]").tolist() == [[2**53 + 1, -(2**63)], [2**53 + 1, 1]]
    assert "t.csv:2: `2.5` in column 1 is a value that i32 cannot hold" in read("1\n2.5\n", field="i32[x]", status=2)
    assert "`256`" in read("256\n", field="u8[x]", status=2)


@pytest.mark.parametrize("form", ["%.18e", "%.17g", "%.15g", "%.6f", "%g"])
def test_numbers_round_as_in_numpy(read, form):
    random = np.random.default_rng(1)
    values = random.normal(size=(300, 10)) * 10.0 ** random.integers(-30, 30, (300, 10))
    values[0, :8] = 0.0, -0.0, np.nan, np.inf, -np.inf, 5e-324, 2.2250738585072014e-308, 1.7e308
    text = io.StringIO()
    np.savetxt(text, values, form, header="made by NumPy")
    assert_same_bits(read(text.getvalue(), name="t.dat"), np.loadtxt(io.StringIO(text.getvalue())))


@pytest.mark.parametrize(("ending", "separator"), [("csv", ","), ("tsv", "\t"), ("txt", None)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_numpy_reads_what_we_write_to_the_last_bit(tmp_path, ending, separator, dtype):
    values = (np.random.default_rng(2).normal(size=(20, 3)) * [1e-9, 1, 1e18]).astype(dtype)
    np.save(tmp_path / "x.npy", values)
    command("apply", "x", "x=x.npy", "--device", "reference", "-o", f"x.{ending}", cwd=tmp_path)
    assert_same_bits(np.loadtxt(tmp_path / f"x.{ending}", dtype, delimiter=separator), values)


def test_a_table_from_a_pipe():
    assert (
        command("apply", "2*x", "x=/dev/stdin", "--device", "reference", input="a,b\n1,2\n3,4\n").stdout == "2 4\n6 8\n"
    )


def test_records_share_a_column_of_steps(run, tmp_path):
    source = "field u, v: f32[x]\nstep:\n  u += x\n  record a = sum(u) every 2\n  record b = u[1:] every 3"
    run(source, "--shape", 3, "--steps", 6, "-o", "all.csv", "-o", "b[1:, 0]=b.tsv", "-o", "u,v=fields.csv")
    assert (tmp_path / "all.csv").read_text() == "step,a,b[0],b[1]\n2,6.0,,\n3,,3.0,6.0\n4,12.0,,\n6,18.0,6.0,12.0\n"
    assert (tmp_path / "b.tsv").read_text() == 'step\t"b[1:, 0]"\n6\t6.0\n'
    assert (tmp_path / "fields.csv").read_text() == "u,v\n0.0,0.0\n6.0,0.0\n12.0,0.0\n"
