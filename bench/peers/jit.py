"""Compiles a module of bench/peers/loops with Numba."""

import __future__

import ast
import functools
import inspect
from importlib import import_module
from typing import Any

import numpy as np

PACKAGE = "bench.peers.loops"


def call(name: str, value: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name, ast.Load()), [value], [])


class Casts(ast.NodeTransformer):
    """Adds the casts that a fast Numba loop needs, and that would bury its formula.

    A bare float makes the arithmetic f64, and a signed index is tested for counting from the end, which stops the
    vectoriser.
    """

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return call("real", node) if isinstance(node.value, float) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        def unsigned(index: ast.expr) -> ast.expr:
            return index if isinstance(index, (ast.Constant, ast.Slice)) else call("unsigned", index)

        self.generic_visit(node)
        if isinstance(node.slice, ast.Tuple):
            node.slice.elts = [unsigned(index) for index in node.slice.elts]
        else:
            node.slice = unsigned(node.slice)
        return node


@functools.cache
def compile_module(name: str, real: str, parallel: bool) -> dict[str, Any]:
    """Its names. Numba compiles each function at its first call."""
    import llvmlite.binding
    import numba

    # Numba has no `restrict`, so LLVM must be allowed to test many arrays for overlap before a vector loop.
    llvmlite.binding.set_option("", "-vectorize-memory-check-threshold=1000")
    module = import_module(name)
    names = vars(module) | {"real": np.dtype(real).type, "unsigned": np.uintp}
    tree = ast.parse(inspect.getsource(module))
    functions: list[ast.stmt] = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    tree = ast.fix_missing_locations(Casts().visit(ast.Module(functions, [])))
    exec(compile(tree, inspect.getfile(module), "exec", __future__.annotations.compiler_flag), names)

    for key, function in list(names.items()):
        if not inspect.isfunction(function) or not function.__module__.startswith(PACKAGE):
            continue
        if function.__module__ != name:
            names[key] = compile_module(function.__module__, real, parallel)[function.__name__]
            continue
        is_loop = "prange" in function.__code__.co_names
        options = {"parallel": parallel} if is_loop else {"forceinline": True}
        # Counting references to arrays costs atomic operations in each row.
        names[key] = numba.njit(function, fastmath=True, error_model="numpy", _nrt=is_loop, **options)
    return names
