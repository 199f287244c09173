// The flat model: scalar variables, equations and clauses, with no trace of the syntax.
//
// It is made of classes. The root class is the simulated model with all its parts spelled out, and
// has one instance. A collection that changes, or is large, is a table: its members are instances
// of member classes. A loop or generator over a table is a loop class, with an instance for each
// member or pair. Most models have the root class alone. Nothing here changes during a run.
#pragma once

#include "expr/graph.h"
#include "flat/settings.h"

enum { ROOT_CLASS = 0, ROOT_ROLE = 0 };

// A value of TYPE_MIXED is text i if it is (i + 1) * MIXED_TEXT, and else a number.
typedef enum { TYPE_NUMBER, TYPE_BOOLEAN, TYPE_TEXT, TYPE_MIXED } ScalarType;
#define MIXED_TEXT 0x1p990

typedef enum {
    VARIABLE_TIME,      // variable TIME_VARIABLE, of the root role
    VARIABLE_PARAMETER, // given when its instance is made
    VARIABLE_STATE,     // continuous if it has a `derivative`, else held between reinits
    VARIABLE_UNKNOWN,   // solved for: a highest derivative, an `unknown` or a definition
    VARIABLE_SUM,       // the total of its contributions, or 0
    VARIABLE_MINIMUM,   // the least of them, or infinity
    VARIABLE_RANDOM,    // uniform in (0, 1), drawn anew each time that a body reads it
    VARIABLE_IDENTITY,  // differs between any two instances
    VARIABLE_SIZE,      // the number of members in a table
} VariableKind;

typedef struct {
    const char *name; // within its instance: "ball.p'[2]"
    Span span;        // where it is introduced
    VariableKind kind;
    ScalarType type;
    int role;       // whose variable it is
    int origin;     // itself, if `role` is its class's own; else the class's own that it stands for
    int derivative; // the variable that is its time derivative, or NONE. Unknowns and sums may
                    // have one too; it is an unknown with no equation of its own
    int scale;      // shared by all elements of one name in all objects of one model; from 0
    // The start value of a state, or the guess for an unknown (NONE if there is none). It may read
    // parameters, time, random variables, and other instances' variables as they are at birth.
    Expr start;
    bool column;  // it is a column of the trace
    bool plotted; // if any column is, those are what a plot shows unless it is told otherwise
} Variable;
// Only `role` and `origin` count in a variable that stands for another; the rest is the origin's.

// A role is a way in which an instance reaches an instance. A class may use its own roles, the
// root role, those of the classes that enclose it (if it is a loop), and paths from any of these.
typedef enum {
    ROLE_SELF,   // the instance of `user` itself
    ROLE_BOUND,  // the `index`th binding of an instance of `user`: a loop's member, or an object
                 // that a member was given
    ROLE_MEMBER, // member number `index` of the unchanging table `table` of role `via`
    ROLE_PATH,   // what role `inner` is to the instance of role `via`
} RoleKind;

typedef struct {
    RoleKind kind;
    int class; // of the instance that is reached
    int user;
    int index;
    int table;
    int via;
    int inner;
} Role;

// A table of one instance. If `table` is NONE: the table in which that instance is a member.
typedef struct {
    int role;
    int table;
} TableRef;

typedef struct {
    const char *name; // within its instance: "game.balls"
    int class;        // each instance of this class has such a table
    int size;         // its VARIABLE_SIZE, or NONE
} Table;

// `left = right`, in all branches at once. A definition has its variable alone on the left.
// Equations that differ between branches are joined by OP_SELECT: on the right if their left sides
// are the same, else as `select(condition, left - right, ...) = 0`.
typedef struct {
    Expr left;
    Expr right;
    Span span;
} Equation;

typedef struct {
    int variable;   // a sum or a minimum, of any role
    Expr condition; // it counts while this holds
    Expr value;
    Span span;
} Contribution;

// A piece of a message: a literal text, or else a value.
typedef struct {
    const char *literal;
    Expr value;
    ScalarType type;
    const char *format; // see `number_append`
} Piece;

typedef struct {
    Piece *pieces;
    int count;
} Message;

typedef enum {
    ACTION_REINIT,    // `variable` becomes values[0]
    ACTION_CREATE,    // an instance of `class` joins `table`, with `values` as its parameters
                      // and the instances of `roles` as its bindings
    ACTION_TERMINATE, // the instance of roles[0] leaves its table
    ACTION_EACH,      // the `body` of loop class `class` runs for each of its instances
    ACTION_PRINT,     // `message`
    ACTION_STOP,      // `message` is the reason
    ACTION_FAIL,      // a failed assertion, with `message`
    ACTION_RESHAPE,   // the rest of the round is dropped, and the run goes on with the `successor`
} ActionKind;

typedef struct {
    ActionKind kind;
    Span span;
    Expr condition; // it is done only if this holds
    int variable;
    int class;
    TableRef table;
    Expr *values;
    int *roles;
    Message message;
} Action;

// All its expressions are evaluated first; then the actions take effect, in order.
typedef struct {
    Action *actions;
    int count;
} Body;

typedef enum {
    CLAUSE_WHEN,   // fires when `active and condition` turns true
    CLAUSE_ASSERT, // fires if `active and condition` holds once an instant has settled
    // Those of a stepwise model, whose instants are the start and the ends of steps. All of one
    // kind whose conditions hold fire together. They reinit different states, print, or reshape
    // first.
    CLAUSE_STEP,    // once, after each step
    CLAUSE_ROUND,   // then, again and again until a round changes nothing
    CLAUSE_SETTLED, // and then once
    CLAUSE_KIND_COUNT
} ClauseKind;

typedef struct {
    ClauseKind kind;
    Span span;
    const char *label;  // or NULL
    const char *object; // the part that it is written in, within its instance; "" for none
    Expr active;        // the branches around it
    Expr condition;
    Body body;
} Clause;

typedef struct Drawing Drawing; // a `draw` statement

typedef enum {
    CLASS_ROOT,
    CLASS_MEMBER,
    CLASS_LOOP,  // in `always`: an instance lives as long as its members do
    CLASS_VISIT, // in a body: it has no variables but random ones, minimums and sums, and
                 // nothing but contributions or a `body`
} ClassKind;

typedef struct {
    const char *name; // of the model
    Span span;
    ClassKind kind;
    int self;              // its ROLE_SELF
    GArray *variables;     // int: its own, in the order of the trace's columns
    GArray *parameters;    // int: those of them that are parameters, in the order they are given
    GArray *bindings;      // int: its ROLE_BOUND roles, by index
    GArray *equations;     // Equation
    GArray *contributions; // Contribution
    GArray *clauses;       // Clause, in the order in which they fire
    GPtrArray *drawings;   // Drawing
    Body body; // root and member: run at birth, to fill its tables. Visit: ACTION_EACH's

    // A loop or visit belongs to an instance of class `owner`, and binds one member of `over`, or
    // two: each pair, the elder first. It takes only members of its bindings' classes.
    int owner;
    TableRef over;
} Class;

// Something that a run is to report, and that is known already.
typedef struct {
    ActionKind kind;  // ACTION_PRINT, ACTION_CREATE or ACTION_TERMINATE
    const char *text; // the line, or the part's name
    Span span;
} Notice;

typedef struct Flat Flat;

struct Flat {
    Arena *arena;
    Graph *graph;
    GArray *variables;        // Variable
    GArray *roles;            // Role
    GArray *tables;           // Table
    GPtrArray *classes;       // Class; an owner comes before its loops
    GPtrArray *texts;         // const char: the texts that values of TYPE_TEXT are indices of
    GHashTable *text_indices; // int, by text
    int scale_count;
    Settings settings; // the defaults, under the model's `settings`

    // A stepwise model has the root class alone, and takes fixed steps as a hand-written loop
    // would: no product is fused, time is a running sum, the last step is whole, and no value is a
    // failure.
    bool stepwise;
    bool grows; // a successor may have other columns
    // It may hold only for a while. At an ACTION_RESHAPE, `successor`
    // gets the values of its variables, and makes the model that takes over at the same instant.
    // That is NULL on an error, and else to be freed before the first of the line.
    Flat *(*successor)(const Flat *flat, const double *values, Diagnostics *diagnostics);
    const void *origin; // for `successor`
    GArray *opening;    // Notice: reported when the model takes over, or at the start
    GArray *closing;    // Notice: reported if the run ends with this model
};

// A model with the root class, the root role and time.
Flat *flat_new(void);
void flat_free(Flat *flat);

// Adds a class and its own role, and returns the index of the class.
int flat_add_class(Flat *flat, ClassKind kind, const char *name, Span span);

// Adds a variable to `class` (and to its parameters, if it is one), and returns its index. It has
// no derivative and no start value. The name is borrowed.
int flat_add_variable(Flat *flat, int class, VariableKind kind, const char *name, Span span);

// The index of a text, which is added if it is new.
int flat_text(Flat *flat, const char *text);

// The text that a value of that type stands for, or NULL if it is none.
const char *flat_text_of(const Flat *flat, ScalarType type, double value);

// Appends a piece of a message, whose expression has that value.
void piece_append(GString *out, const Flat *flat, const Piece *piece, double value);

static inline Class *flat_class(const Flat *flat, int class)
{
    return g_ptr_array_index(flat->classes, class);
}

// Valid until the next variable is added.
static inline Variable *flat_variable(const Flat *flat, int variable)
{
    return &ITEMS(flat->variables, Variable)[variable];
}

static inline const Role *flat_role(const Flat *flat, int role)
{
    return &ITEMS(flat->roles, Role)[role];
}
