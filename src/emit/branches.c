// A vector computes both sides of a conditional. A CPU can skip a dear side when none of its lanes takes it.
#include "emit/emitter.h"

// A mispredicted jump costs about as much as the work that data must let a branch save.
constexpr int DEEPEST_NESTING = 8;
constexpr int LEAST_WORK = 12;
constexpr int LEAST_WORK_IF_ERRATIC = 40;

enum usually { UNKNOWN, USUALLY_FALSE, USUALLY_TRUE };

struct facts {
    enum usually usually; // Away from walls.
    bool is_erratic;      // It depends on arrays or draws.
    struct branch *first_on_it;
};

struct finder {
    struct arena *arena;
    const struct walk *walk;
    struct facts *facts;
    struct branch **branches;
};

static struct facts *facts_of(const struct finder *f, const struct node *node) {
    return &f->facts[walk_place(f->walk, node)];
}

static void find_facts(const struct finder *f, const struct node *node, struct facts *facts) {
    facts->is_erratic =
        is_cellwise(node) && (walk_stops_at(f->walk, node) || node->op == OP_DRAW || node->op == OP_ELEMENT);
    if (walk_stops_at(f->walk, node)) return;
    EACH_ARG(arg, node) facts->is_erratic |= facts_of(f, *arg)->is_erratic;
    enum usually first = node->args[0] ? facts_of(f, node->args[0])->usually : UNKNOWN;
    if (node->op == OP_AT || node->op == OP_BELOW) facts->usually = node->usual ? USUALLY_TRUE : USUALLY_FALSE;
    if (node->op == OP_NOT && first) facts->usually = first == USUALLY_TRUE ? USUALLY_FALSE : USUALLY_TRUE;
    if (node->op == OP_AND && first)
        facts->usually = first == USUALLY_FALSE ? first : facts_of(f, node->args[1])->usually;
}

// Where the node, which is in `outer`, needs this argument.
static struct branch *branch_for(struct finder *f, const struct node *node, const struct node *const *arg,
                                 struct branch *outer) {
    bool is_logical = (node->op == OP_AND || node->op == OP_OR) && node->type == GSTEP_BOOL;
    if ((node->op != OP_SELECT && !is_logical) || arg == node->args || outer->depth == DEEPEST_NESTING) return outer;
    bool holds = node->op == OP_SELECT ? arg == node->args + 1 : node->op == OP_AND;
    struct facts *condition = facts_of(f, node->args[0]);
    if (condition->usually == (holds ? USUALLY_TRUE : USUALLY_FALSE)) return outer;
    for (struct branch *known = condition->first_on_it; known; known = known->next_on_condition)
        if (known->outer == outer && known->holds == holds) return known;
    struct branch *branch = NEW(f->arena, struct branch, 1);
    if (!branch) return outer;
    *branch = (struct branch){node->args[0], holds, outer, outer->depth + 1, 0, condition->first_on_it};
    return condition->first_on_it = branch;
}

static struct branch *around_both(struct branch *one, struct branch *other) {
    while (one && one != other) {
        if (one->depth > other->depth)
            one = one->outer;
        else
            other = other->outer;
    }
    return other;
}

static bool pays(const struct finder *f, const struct branch *branch) {
    return branch->work >=
           (branch->condition && facts_of(f, branch->condition)->is_erratic ? LEAST_WORK_IF_ERRATIC : LEAST_WORK);
}

struct branch **find_branches(struct arena *arena, const struct walk *walk, const struct roots *roots) {
    struct finder f = {arena, walk, NEW(arena, struct facts, walk->order.count),
                       NEW(arena, struct branch *, walk->order.count)};
    struct branch *always = NEW(arena, struct branch, 2);
    if (arena->failed) return nullptr;
    always[1] = (struct branch){.outer = always, .depth = 1};
    for (int i = 0; i < walk->order.count; i++) find_facts(&f, walk->order.at[i], &f.facts[i]);
    EACH(root, roots->in_last_step) f.branches[walk_place(walk, *root)] = &always[1];
    EACH(root, roots->always) f.branches[walk_place(walk, *root)] = always;
    for (int i = walk->order.count - 1; i >= 0; i--) {
        const struct node *node = walk->order.at[i];
        struct branch **own = &f.branches[i];
        if (!*own) *own = always;
        if (walk_stops_at(walk, node)) continue;
        // A condition must be known before the nodes that wait for it.
        for (struct branch *branch = *own; branch != always; branch = branch->outer)
            if (branch->condition && walk_place(walk, branch->condition) >= i) *own = branch->outer;
        for (struct branch *branch = *own; branch != always; branch = branch->outer)
            branch->work += node->vectorised ? node_work(node) : 0;
        EACH_ARG(arg, node) {
            struct branch **below = &f.branches[walk_place(walk, *arg)];
            *below = around_both(*below, branch_for(&f, node, arg, *own));
        }
    }
    for (int i = 0; i < walk->order.count; i++) {
        while (f.branches[i] != always && !pays(&f, f.branches[i])) f.branches[i] = f.branches[i]->outer;
        if (f.branches[i] == always) f.branches[i] = nullptr;
    }
    return f.branches;
}

const char *branch_test_text(struct scope *scope, const struct branch *branch) {
    struct emitter *e = scope->emitter;
    if (!branch->condition) return "k + 1 >= s[STATE_DEPTH].as_i32";
    const char *condition = node_text(scope, branch->condition);
    const char *test = branch->condition->vectorised ? FORMAT(e, "any_cell(%s%s)", branch->holds ? "" : "~", condition)
                                                     : FORMAT(e, "%s%s", branch->holds ? "" : "!", condition);
    return branch->outer->outer ? FORMAT(e, "%s && %s", branch_test_text(scope, branch->outer), test) : test;
}
