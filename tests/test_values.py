"""Expressions, functions, statements and imports, as scripts see them."""

from snippets import SnippetCase


def shown(table):
    return [(f"print({source})", expected) for source, expected in table]


class Expressions(SnippetCase):
    def test_numbers(self):
        self.prints(shown([
            ("1/2, -2^2, 2^3^2, 2^-1, -7 % 3, 7 % -3", "0.5 -4 512 0.5 2 -2"),
            ("clamp(5, 0, 2), min(3, 1, 2), max(1, 2), hypot(3, 4), sign(-2), cbrt(-8), π == pi", "2 1 2 5 -1 -2 true"),
            ("1 < 2 and not 2 < 1, false and [][0], true or [][0], 1 != 1", "true false true false"),
            ('if 1 > 2 then "a" elseif 2 > 1 then "b" else "c"', "b"),
        ]))

    def test_ranges(self):
        self.prints(shown([
            ("1:3, 3:1, 3:-1:1", "[1, 2, 3] [] [3, 2, 1]"),
            ("0:0.1:0.3, 0.5:0.1:0.9", "[0, 0.1, 0.2, 0.3] [0.5, 0.6, 0.7, 0.8, 0.9]"),
            ("length(0:pi/7:pi), (0:pi/7:pi)[7] == pi, 1:(0.1 + 0.2 - 0.1) * 10 - 1e-15", "8 true [1, 2]"),
            ("linspace(0, 1, 5), linspace(2, 3, 1)", "[0, 0.25, 0.5, 0.75, 1] [2]"),
        ]))

    def test_vectors(self):
        self.prints(shown([
            ("(1, 2) + (3, 4), 2 * (1, 2), (2, 4) / 2, (1, 2) - 1", "[4, 6] [2, 4] [1, 2] [0, 1]"),
            ("(1, 2) .* (3, 4), 1 ./ (2, 4), (2, 3) .^ 2, abs((-1, 2))", "[3, 8] [0.5, 0.25] [4, 9] [1, 2]"),
            ("dot((1, 2), (3, 4)), cross((1, 0, 0), (0, 1, 0)), cross((1, 0), (0, 2))", "11 [0, 0, 1] 2"),
            ("norm((3, 4)), unit((3, 4)), unit((0, 0)), norm(-2), unit(-2)", "5 [0.6, 0.8] [0, 0] 2 -1"),
            ("(5, 6, 7)[1:2], (5, 6, 7).z, (5, 6, 7)[[2, 0]], append([], 1)", "[6, 7] 7 [7, 5] [1]"),
            ("(1, 2) == (1, 2), (1, 2) == [], (1, 5) < 3, zeros(2, 1)", "true false [true, false] [[0], [0]]"),
        ]))

    def test_matrices(self):
        self.prints([
            ("A = ((1, 2), (3, 4))\nprint(A * (1, 1), (1, 1) * A, A * A, transpose(A), det(A), inv(A))",
             "[3, 7] [4, 6] [[7, 10], [15, 22]] [[1, 3], [2, 4]] -2 [[-2, 1], [1.5, -0.5]]"),
            ("for n in 1:6 do\n A = [[random() for j in 1:n] for i in 1:n]\n v = [random() for j in 1:n]\n"
             " assert(norm(inv(A) * (A * v) - v) < 1e-9)\n assert(abs(det(A) * det(inv(A)) - 1) < 1e-9)\nend\n"
             'print("ok")', "ok"),
        ])

    def test_generators(self):
        self.prints(shown([
            ("[i^2 for i in 1:5 if i % 2 == 1], [10 * i + j for i in 1:2 for j in 1:i]", "[1, 9, 25] [11, 21, 22]"),
            ("sum((i, 1) for i in 1:3), sum([]), min(i for i in 3:5), max((1, 7, 2))", "[6, 3] 0 3 7"),
            ("any(i > 2 for i in 1:3), all(i > 2 for i in 1:3), count(i > 1 for i in 1:3)", "true false 2"),
            ("[a * b for a, b in pairs((2, 3, 5))], norm(x for x in (3, 4))", "[6, 10, 15] 5"),
        ]))

    def test_strings(self):
        self.prints(shown([
            ('"{1/3:.3f} {{ {(1, 2):.1f} {true}"', "0.333 { [1.0, 2.0] true"),
            ('"a" + "b", length("θx"), ["a"], "a" == "a"', 'ab 2 ["a"] true'),
        ]))

    def test_random_numbers_have_their_distributions(self):
        self.prints([(
            "u = [random(2, 4) for i in 1:4000]\ng = [normal(1, 2) for i in 1:4000]\n"
            "print(min(u) > 2, max(u) < 4, abs(sum(u) / 4000 - 3) < 0.05,\n"
            " abs(sum(g) / 4000 - 1) < 0.15, abs(sum((g - 1) .^ 2) / 4000 - 4) < 0.4)", "true true true true true")])

    def test_errors(self):
        self.refuses(shown([
            ("(1, 2) + (1, 2, 3)", "vector of 2 with a vector of 3"),
            ("(1, 2) * (1, 2)", r"dot\(a, b\)"),
            ("(1, 2)^2", r"`\.\^`"),
            ("1 / (1, 2)", r"`\./`"),
            ("(1, 2)[2]", "from 0 to 1"),
            ("(1, 2)[0.5]", "whole number"),
            ("(1, 2).z", "has no `z`"),
            ("(1 > 0) * 2", "if c then 1 else 0"),
            ('1 == "a"', "cannot be compared"),
            ("if 1 then 2 else 3", "true or false"),
            ("sin(1, 2)", r"too many.*sin\(x\)"),
            ("sin(x = 1)", "no arguments by name"),
            ("sin + 1", "not a function"),
            ("min([])", "nothing to take"),
            ("count((1, 2))", "takes conditions"),
            ("1:0:2", "cannot go from 1 to 2 by 0"),
            ("inv(((1, 2), (2, 4)))", "singular"),
            ("det((1, 2))", "square matrix"),
            ("cross((1, 2), (1, 2, 3))", "two vectors of 3"),
            ("transpose((1, 2))", "rows of one length"),
            ("zeros(-1)", "whole number"),
            ("random(1)", "two numbers, or none"),
            ('"{"a":.2f}"', "is for numbers"),
            ("print(1)", "gives no value"),
            ("time", "only inside a model"),
            ("e^2", r"exp\(x\)"),
            ("ln(2)", "`log`"),
            ("sqr(2)", "did you mean `sqrt`"),
            ("diff(1, 2)", "only inside a model"),
            ("(1, 2)'", "transpose"),
        ]))


class Statements(SnippetCase):
    def test_control(self):
        self.prints([
            ("n = 0\nwhile n < 5 do n = n + 2 end\nfor i in 1:3 do n = n + i end\nprint(n, i)", "12 3"),
            ('match 1 + 1 with\n| 1 -> print("a")\n| 2 -> print("b")\n| else -> print("c")\nend', "b"),
            ("(a, b) = (1, 2)\n(a, b) = (b, a)\nprint(a, b)", "2 1"),
        ])

    def test_assigning_an_element_leaves_copies_alone(self):
        self.prints([
            ("v = (1, 2)\nw = v\nv[0] = 5\nv.y = 6\nprint(v, w)", "[5, 6] [1, 2]"),
            ("m = zeros(2, 2)\nm[0][1] = 3\nprint(m)", "[[0, 3], [0, 0]]"),
            ("v = (1, 2, 3)\nfor x in v do v[2] = 0, last_seen = x end\nprint(last_seen)", "3"),
            ("const c = (1, 2)\nv = c\nv[0] = 9\nprint(c)", "[1, 2]"),
        ])

    def test_functions(self):
        self.prints([
            ("print(f(2), f(2, b = 1))\nfunction f(a, b = 2 * a) = a + b + c\nconst c = 10", "16 13"),
            ("function fact(n) = if n < 2 then 1 else n * fact(n - 1)\nprint(fact(10), fact(900) > 0)", "3628800 true"),
            ("function find(v, x)\n for i in 0:length(v)-1 do\n if v[i] == x then return i end\n end\n return -1\nend\n"
             "print(find((4, 5), 5), find((4, 5), 6))", "1 -1"),
            ("fs = [x -> k * x for k in 1:2]\nprint(fs[0](5), fs[1](5))", "5 10"),
            ("function twice(f) = x -> f(f(x))\nprint(twice(sqrt)(16))", "2"),
            ("function f(x) = k * x\nk = 3\nprint(f(2))", "6"),
            ("sum = 3\nprint(sum)", "3"),
            ("model M(a = 1, b = 2) end\nprint(M(b = 3)(a = 4), M)", "M(a = 4, b = 3) model M(a, b)"),
        ])

    def test_errors(self):
        self.refuses([
            ("k = 2, x = 3\nprint(kx)", r"`k \* x`"),
            ("k = 2\nprint(k(1 + 2))", r"a product needs `\*`"),
            ("v = (1, 2)\nprint(v(0))", "square brackets"),
            ("f(x) = 2 * x", "function f"),
            ("x = 1\nx' = 2", "under `always`"),
            ("x = 1\nx == 2", "has one `=`"),
            ("sqrt(4)", "not used"),
            ("const g = 1\ng = 2", "is declared"),
            ("const a = b\nconst b = a\nprint(a)", "depends on itself"),
            ("function f(x) = x\nfunction f(y) = y", "declared twice"),
            ("function f(x in 0:1) = x\nprint(f(3))", "have bounds"),
            ("function f(x, x) = x", "two parameters"),
            ("function f(x) = x\nprint(f())", "needs a value for `x`"),
            ("function f(x) = x\nprint(f(y = 1))", "no parameter `y`.*are: x"),
            ("function f(x) = x\nprint(f(1, x = 1))", "given twice"),
            ("function f(x) = x[0]\nprint(f(1))", "main.hyb:1:.*main.hyb:2:.*in this call"),
            ("function f(x)\n 2 * x\nend\nprint(f(1))", "`return`"),
            ("for i in 5 do end", "`1:5`"),
            ("for a, b in (1, 2) do end", "pairs"),
            ("match 3 with | 1 -> print(1) end", "no case for 3"),
            ("return 1", "belongs in a function"),
            ("when true then end", "belongs in `always`"),
            ("model M end\nm = create M()", "simulate"),
            ("reinit(1, 2)", "body of a `when`"),
        ])

    def test_a_slip_at_the_end_is_found_before_the_start_runs(self):
        done = self.hyb('print("started")\nif false then print(misspelt) end')
        self.assertEqual((done.returncode, done.stdout), (2, ""))

    def test_a_failed_assertion_has_status_1(self):
        self.refuses([("assert(1 > 2)", "assertion failed: 1 > 2"), ('assert(false, "n = {3}")', "n = 3")], status=1)

    def test_a_script_that_uses_no_model_is_warned(self):
        self.assertRegex(self.hyb("model M end\nx = 1").stderr, "(?s)warning: .*never uses `M`.*simulate")


class Imports(SnippetCase):
    def test_paths_are_relative_and_may_form_a_circle(self):
        self.write("parts/a.hyb", 'import "b.hyb"\nconst a = b + 1\nconst hidden = 1\nprint("not run")\n')
        self.write("parts/b.hyb", 'import "a.hyb"\nconst b = hidden\n')
        self.prints([('import "parts/a.hyb"\nconst hidden = 7\nprint(a, b, hidden)', "2 1 7")])

    def test_errors(self):
        self.write("a.hyb", "const k = 1\n")
        self.write("b.hyb", "const k = 2\n")
        self.refuses([
            ('import "a.hyb"\nimport "b.hyb"\nprint(k)', "two imports declare `k`"),
            ('import "none.hyb"\nprint(1)', "main.hyb:1:.*cannot read none.hyb"),
            ("import mechanic\nprint(1)", "it has: .*mechanics"),
        ])


class Limits(SnippetCase):
    def test_what_is_too_large_is_refused(self):
        self.refuses([
            ("function f(n) = f(n + 1)\nprint(f(0))", "more than 2000 deep|too deep"),
            ("function f(n) = " + "-(" * 400 + "f(n)" + ")" * 400 + "\nprint(f(0))", "too deep"),
            ("print(zeros(1e12))", "at most 10000000 elements"),
            ("print(zeros(1e4, 1e4))", "at most 10000000 elements"),
            ("print(1:1e15)", "at most 10000000 elements"),
            ("v = 1\nwhile true do v = [v, v] end", "at most 10000000 elements"),
            ("v = 1\nwhile true do v = [v] end", "1000 deep"),
            ("f = sin\nwhile true do f = x -> f(x) end", "1000 deep"),
            ('s = "a"\nwhile true do s = s + s end', "a string may hold"),
            ("function f(n) = length(zeros(1e7)) + f(n)\nprint(f(0))", "at most 1024 MiB"),
            ("print(det(zeros(101, 101)))", "at most 100 rows"),
            ("model M initially m = create M() end", "at most 200 deep"),
        ])
