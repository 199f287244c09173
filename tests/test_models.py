"""What a model means, and what its author is told when it means nothing."""

from math import cos, exp, sin

from snippets import SnippetCase

CLOCK = "initially x = 0 always x' = 1"
DOT = "model Dot(v = 1) initially x = 0 always x' = v end\n"
DOTS = DOT + "model Main initially dots = [create Dot(i) for i in 1:10]"
SHOTS = DOT + "model Main initially n = 0, dots = [] always when sample(0.1, 0.4) then create Dot(2) in dots end\n"


def main(body):
    return f"model Main {body}\nend"


def mains(table):
    return [(main(body), expected) for body, expected in table]


class Equations(SnippetCase):
    def test_definitions_stand_in_any_order(self):
        chain = "\n".join(f"y{i} = y{i + 1} + x" for i in range(500))
        self.ends(mains([
            (f"{CLOCK}, a = dot(b, b), b = c * (1, 2), c = x + 1", {"a": 20, "b[1]": 4}),
            (f"initially x = (0, 0) always x' = (1, 2)\n{chain}\ny500 = x", {"y0[1]": 1002}),
            (f"{CLOCK}, v = w + (x, 0), w = v / 2", {"v[0]": 2, "w[0]": 1, "v[1]": 0}),
            ("always n = 3, s = sum(i for i in 1:n)", {"s": 6}),
            ("initially E = 7, x = 0 always x' = 1, E = 3 * x", {"E": 3}),
            (f"{CLOCK}, f = u -> u * x, y = f(4)", {"y": 4, "f": None}),
        ]))

    def test_branches(self):
        self.ends(mains([
            (f"{CLOCK}\nif x > 0.5 then y = 2 * k, k = 4 else y = 0 end", {"y": 8, "k": None}),
            (f"{CLOCK}\nif x > 0.5 then F = (1, 2), z = d else z = 0, F = (0, 0) end\nd = F.y", {"z": 2, "d": 2}),
            (f"{CLOCK}\nif x > 0.5 then y = 2 else 2 * y = x end\nz = y", {"y": 2, "z": 2}),
            (f"{CLOCK}, s <+ 0\nfor i in 1:3 do\n if x > i / 2.5 then f = i else f = 10 end\n s <+ f\nend", {"s": 13}),
            (f"{CLOCK}\nmatch x > 0.5 with | true -> y = 1 | false -> y = 2 end", {"y": 1}),
            (f'{CLOCK}, side = if x > 0.5 then "right" else "left"', {"side": "right"}),
            ("(n = 2) initially x = 0 always if n > 1 then x' = n else x = 0 end", {"x": 2}),
        ]))

    def test_functions_with_changing_conditions(self):
        functions = """
            function cap(u)
              if u < 0 then return 0 end
              scale = 1
              if u > 2 then scale = 2 / u elseif u > 1.5 then return -1 end
              return scale * u
            end\n"""
        body = f"{CLOCK}, y = [cap(k * x) for k in (-1, 1, 1.75, 5)]"
        self.ends([(functions + main(body), {"y[0]": 0, "y[1]": 1, "y[2]": -1, "y[3]": 2})])

    def test_derivatives(self):
        decay = "initially x = 1 always x' = -x"
        self.ends(mains([
            (f"{decay}, E = x^2, P = E', Q = (time * x)'", {"P": -2 * exp(-2), "Q": 0}),
            (f"{decay}, a = x''", {"a": exp(-1)}),
            (f"{decay}, g = diff(x^3 * time, x), J = diff((x, x^2), [x])", {"g": 3 * exp(-2), "J[1][0]": 2 * exp(-1)}),
            ("initially n = 2, x = 0 always x' = 1, P = (n * x)'\nwhen x > 0.5 then reinit(n, 3) end", {"P": 3}),
            ("(m = 2) initially v = 0 always (m * v)' = 1", {"v": 0.5}),
            ("initially q = 0, q' = 1, L = 0 always L = (q'^2 - q^2) / 2, (diff(L, q'))' = diff(L, q)", {"q": sin(1)}),
            ("initially p = (1, 0), p'[0] = 0 always p.x'' = -p.x, p'[1] = 2", {"p[0]": cos(1), "p''[1]": None}),
        ]))

    def test_sums_get_their_shape_from_their_owner(self):
        self.ends(mains([
            ("initially p = (0, 0) always p' = F, F <+ (1, 0), F <+ (0, 2)", {"p[1]": 2}),
            ("initially y = 0 always y' = F.y\nfor i in 1:2 do F <+ (0, i) end", {"y": 3}),
        ]))

    def test_an_index_may_change(self):
        steps = "initially k = 0, v = zeros(3) always y = (5, 6, 7)[k]\nwhen sample(0.3, {}) then {} end"
        self.ends(mains([(steps.format(0.4, "reinit(k, k + 1), reinit(v[k], 9)"), {"y": 7, "v[1]": 9, "v[2]": 0})]))
        self.refuses(mains([(steps.format(0.1, "reinit(k, k + 1), reinit(v[0], 1)"), "from 0 to 2")]), status=1)

    def test_columns_are_in_order(self):
        body = "unknown u initially p = (0, 0), p' = (1, 1), n = 0 always s <+ 1, d = n, u = 2, p'' = 0"
        header = self.output(main(body)).splitlines()[0]
        self.assertEqual(header, "time,p[0],p[1],p'[0],p'[1],p''[0],p''[1],n,u,d,s")

    def test_errors(self):
        self.refuses(mains([
            ("always x' = 1", "unknown name `x`.*`x = 0`"),
            ("(k = 1) initially x = 1 always x' = -kx", r"`k \* x`"),
            ("initially x(0) = 1 always x' = 1", "write `x = 1`"),
            ("initially x = 0, x' = 5 always y = x", "`x'` has a start value, but no equation"),
            ("initially p = (0, 0) always p'' = (0, 1)", r"`p'` has no start value.*p' = \[0, 0\]"),
            ("initially n = 0 always when n' > 0 then stop() end", "no equation gives it"),
            ("initially x = 0, x = 1", "start value twice"),
            ("initially x = 0, x' = 1, x' = 2 always x'' = 0", "start value twice"),
            ("(g = 1) initially g = 2", "is a parameter"),
            ("(g = 1) always g = 2", "no variable.*is a parameter"),
            ("(g = 1) unknown g", "introduced twice"),
            ("always y = 1, y = 2", "defined twice"),
            ("initially x = y, y = 0", "top to bottom"),
            ("unknown u initially x = u always u = 1", "no value yet"),
            ("initially x = sqrt(-1)", "not a number"),
            ("initially p = (0, 0) always p' = p - 9.81", "a vector of 2 with a number"),
            (f"{CLOCK}, y = if x > 0 then 1 else (1, 2)", "one branch gives a number"),
            (f"{CLOCK}\nif x > 0 then y = 1 end\nz = y", "no equation for `y`"),
            (f"{CLOCK}\nfor i in 1:2 do f = i end\nz = f", "local to a loop"),
            (f"{CLOCK}\nfor i in 1:2 do f = g, g = f end", "depends on itself"),
            (f"{CLOCK}\nfor i in 1:x do end", "known before the run.*`x`"),
            (f"{CLOCK}, v = (v.y, x)", "under `unknown`"),
            (f"{CLOCK}, x <+ 1", "introduced by its owner"),
            (f"{CLOCK}, s <+ (1, 2), s <+ 1", "`s` is a vector of 2"),
            (f"{CLOCK}, s <+ x, y = diff(s, x)", "cannot see through `s`"),
            (f"{CLOCK}, y = diff(x, 2 * x)", "by a variable"),
            (f"{CLOCK}, y = random()", "sample"),
            (f"{CLOCK}, y = pre(x)", "`pre` belongs"),
            (f"{CLOCK}, y = sample(0, 1)", "`sample` belongs"),
            (f"{CLOCK}, print(x)", "`print` belongs"),
            (f"{CLOCK}, x + 1", "not used"),
            (f"{CLOCK}\nwhile x < 1 do end", "`while` belongs"),
            (f"(n = 0) {CLOCK}\nif n > 0 then y = misspelt end", "unknown name `misspelt`"),
            (f"{CLOCK}, draw Spere(center = (x, 0))", "did you mean `Sphere`"),
            (f"{CLOCK}, draw Sphere(centre = (x, 0))", "did you mean `center`"),
            ("settings untl = 3", "no setting `untl`"),
            ('settings method = "magic"', "must be one of"),
            ("settings every = 0", "above 0"),
            ("(e = 2 in 0:1)", "`e` must be in 0:1, and it is 2"),
            ('(mode = "c" in ["a", "b"])', 'and it is "c"'),
            ('(mode = "a" in ["a", "b"]) always y = if mode == "c" then 1 else 0', 'never "c"'),
            ("initially time = 0 always time' = 2", "has a column `time`"),
            ("unknown F always F = (1, 2)", r"unknown F = \(0, 0\)"),
            ("(h0)", "needs a value for `h0`"),
        ]))

    def test_several_errors_are_reported_at_once(self):
        self.refuses(mains([(f"{CLOCK}\ny = one\nz = (1, 2) * (1, 2)", "unknown name `one`.*cannot combine")]))

    def test_a_script_variable_is_out_of_sight(self):
        self.refuses([("model M always y = k end\nk = 1\nr = simulate(M)", "not visible inside models")])


class Events(SnippetCase):
    START = "initially x = 0, n = 0 always x' = 1, y = 2 * x\nwhen x > 0.5 then\n"

    def test_bodies(self):
        self.ends(mains([(f"{self.START}{body}\nend", expected) for body, expected in [
            ("k = 1\nif y > 0.9 then k = 5 end\nreinit(n, k)", {"n": 5}),
            ("if y > 2 then reinit(n, 1) elseif y > 0 then reinit(n, 2) else reinit(n, 3) end", {"n": 2}),
            ("if y > 2 then reinit(n, 1) end\nif y < 2 then reinit(n, 2) end", {"n": 2}),
            ("for i in 1:40 do if floor(y * 7.5) == i then reinit(n, i) end end", {"n": 7}),
            ("total = 0\nfor i in 1:3 do total = total + i * x end\nreinit(n, total)", {"n": 3}),
        ]]))

    def test_two_resets_that_meet_as_it_runs_fail(self):
        body = "if y > 0 then reinit(n, 1) end\nif y < 2 then reinit(n, 2) end"
        self.refuses(mains([(f"{self.START}{body}\nend", "two values")]), status=1)

    def test_errors(self):
        self.refuses(mains([(f"{self.START}{body}\nend", pattern) for body, pattern in [
            ("n = n + 1", r"reinit\(n, value\)"),
            ("k = 1", "never used"),
            ("reinit(n, 1), reinit(n, 2)", "two values"),
            ("reinit(n, 1)\nif y > 0 then reinit(n, 2) end", "two values"),
            ("reinit(y, 1)", "`y` is none"),
            ("reinit(x', 1)", "`x'` is none.*highest derivative"),
            ("reinit(2 * x, 1)", "is none"),
            ("reinit(n, (1, 2))", "the target is a number"),
            ('reinit(n, "a")', "the value a string"),
            ("if y > 0 then k = 1 end\nreinit(n, k)", "unknown name `k`"),
            ("terminate self", r"stop\(\)"),
            ("create Main()", "no collection to join"),
            ("when y > 1 then stop() end", "belongs in `always`"),
        ]]))

    def test_modes(self):
        modes = 'initially mode = "a" always when time > 0.5 then reinit(mode, "b") end\n'
        self.ends(mains([(modes + 'match mode with | "a" -> y = 1 | "b" -> y = 2 end', {"y": 2})]))
        self.refuses(mains([
            (modes + 'match mode with | "a" -> y = 1 end', 'no case for "b"'),
            (modes + 'match mode with | "a" -> y = 1 | "B" -> y = 2 | else -> y = 3 end', 'never "B"'),
        ]))

    def test_a_state_that_never_changes_is_warned_of(self):
        self.assertRegex(self.hyb(main("initially k = 1")).stderr, "warning: nothing ever changes the state `k`")


class Objects(SnippetCase):
    def test_arguments(self):
        gain = "model Gain(f) always y = 2 * f(time) end\n"
        self.ends([
            (gain + main("initially x = 0, g = create Gain(u -> x + u) always x' = 1"), {"g.y": 4}),
            (DOT + main("initially x = 3, d = create Dot(pre(x)) always x' = 1"), {"d.x": 3}),
            (DOT + main("initially k = 3, d = create Dot(k)"), {"d.x": 3}),
            (DOT + main("initially d = create Dot(random(1, 2)) always same = abs(d.x - d.v) < 1e-9"), {"same": 1}),
            (DOT + main("(M = Dot(v = 4)) initially d = create M(), d.x = 1, create Dot(2)"), {"d.x": 5, "Dot#1.x": 2}),
            (DOT + main("initially a = create Dot(1), b = create Dot(2) always y = (if time > 0.5 then b else a).x"),
             {"y": 2}),
        ])

    def test_generators_agree_for_every_size(self):
        for size in (3, 10):
            body = f"""initially dots = [create Dot(i) for i in 1:{size}], m = sum(d.v + d.x for d in dots) always
                a = sum((d.x, 1) for d in dots if d.v > 1), b = max(d.x for d in dots), c = min(d.x for d in dots)
                e = count(d.x > 1.5 for d in dots), f = any(d.x > 2.5 for d in dots), g = all(d.x > 1.5 for d in dots)
                h = sum(q.x - p.x for p, q in pairs(dots)), k = dots[2].x + length(dots)
                o = sum(1 for p in dots for q in dots if p != q), r = (sum(d.x^2 for d in dots))'"""
            total = size * (size + 1) / 2
            self.ends([(DOT + main(body), {
                "m": total, "a[0]": total - 1, "a[1]": size - 1, "b": size, "c": 1, "e": size - 1, "f": 1, "g": 0,
                "h": (size**3 - size) / 6, "k": 3 + size, "o": size * (size - 1), "r": 2 * total * (2 * size + 1) / 3,
            })])

    def test_a_loop_may_give_members_their_equations(self):
        body = """initially bs = [create B(i) for i in 1:10] always
            for b in bs do b.x' = sum(o.k for o in bs if o != b) end"""
        self.ends([("model B(k) initially x = 0 end\n" + main(body), {"bs[0].x": 54, "bs[9].x": 45})])

    def test_members_may_differ_in_model_and_shape(self):
        models = DOT + "model Many(n) initially v = zeros(n) always v' = [i for i in 1:n], x = sum(v) end\n"
        body = """initially things = [create Many(1 + i % 2) for i in 1:8] always total = sum(o.x for o in things)
            when time > 0.5 then create Dot(4) in things end"""
        self.ends([(models + main(body), {"total": 18, "things[0].v[1]": 2, "things[8].x": 2})])

    def test_a_fixed_table_is_spelled_out_where_it_must_be(self):
        self.ends([
            (DOTS + " always v = [d.x for d in dots] end", {"v[9]": 10}),
            (DOTS + ", k = 0 always y = dots[k].x\nwhen time > 0.5 then reinit(k, 4) end end", {"y": 5}),
            (DOTS + ", s = 0 always when time > 0.5 then u = 0\nfor d in dots do u = u + d.v end\nreinit(s, u) end end",
             {"s": 55}),
        ])

    def test_collections_that_change(self):
        child = "model Child(parent) always y = parent.x end\n"
        holder = """model Holder initially x = 0, kids = [] always x' = 1, total = sum(k.y for k in kids)
            when x > 0.25 then create Child(self) in kids end end\n"""
        self.ends([
            (SHOTS + "total = sum(d.x for d in dots), m = length(dots) end", {"total": 3, "m": 3}),
            (SHOTS + "when time > 0.7 then for d in dots do if d.x > 1 then terminate d end end end\n"
             "m = length(dots) end", {"m": 2}),
            (child + holder + main("initially hs = [] always when sample(0, 0.6) then create Holder() in hs end"),
             {"hs[0].total": 1, "hs[1].total": 0.4}),
        ])

    def test_errors(self):
        relay = DOT + "model Relay(u) initially d = create Dot(u) end\n"
        self.refuses([
            (DOT + main("initially d = create Dot() always y = d.X"), "`Dot` has no `X`.*`x`"),
            (DOT + main("initially d = create Dot() always d.F <+ 1"), "`F <\\+ 0`"),
            (DOT + main("initially d = create Dot(w = 1)"), "no parameter `w`"),
            (DOT + main("initially d = Dot() always y = d.x"), "`create`"),
            (DOT + main("always create Dot()"), "`create` belongs"),
            (DOT + main("initially d = create Dot((1, 2))"), "a vector of 2.*created here"),
            (DOT + main("initially d = create Dot() always when time > 1 then terminate d end"), "only a member"),
            (relay + main("initially r = create Relay(time)"), "keep its start value"),
            (DOTS + " always y = dots.x end", "a generator reaches"),
            (DOTS + " always y = dots[10].x end", "no element 10"),
            (SHOTS + "y = dots[0].x end", "changes during the run, so it cannot be indexed"),
            (SHOTS + "y = [d.x for d in dots] end", "changes during the run"),
            (SHOTS + "when time > 1 then for d in dots do reinit(n, n + 1) end end end", "for each member"),
            ("model V(n) always y = zeros(n) end\n"
             + main("initially k = 1, vs = [] always when time > 1 then create V(k) in vs, reinit(k, 2) end"),
             "decides the shape of `V`"),
            ("model C(p) always when time > 1 then create C(self) end end\n" + main("initially cs = [create C(0)]"),
             "kinds of members"),
        ])


class Reuse(SnippetCase):
    def test_the_seed_of_the_run_decides_a_random_default(self):
        self.prints([(
            "model M(k = 2, a = random(1, k), b = 2 * a) always y = a, z = b - 2 * a end\n"
            "ys = [last(simulate(M, seed = s).y) for s in (1, 1, 2)]\n"
            "print(ys[0] == ys[1], ys[0] == ys[2], last(simulate(M).z), last(simulate(M(a = 5)).y))",
            "true false 0 5")])

    def test_a_flat_model_serves_only_the_calls_that_it_fits(self):
        self.prints([
            ("model M(n, k) always y = sum(k for i in 1:n) + (if k > 0 then 0 else 100) end\n"
             "print([last(simulate(M(a, b)).y) for a, b in ((2, 1), (2, 3), (3, 3), (2, -1), (2, 1))])",
             "[2, 6, 9, 98, 2]"),
            ("model M(f) always y = f(time) end\n"
             "print([last(simulate(M(u -> k * u), until = 2).y) for k in 1:3])", "[2, 4, 6]"),
            ("model M(T, p = T / 2) settings until = T always y = time^p end\n"
             'print("{[last(simulate(M(T)).y) for T in (4, 1, 2, 4)]:.3f}")', "[16.000, 1.000, 2.000, 16.000]"),
        ])
