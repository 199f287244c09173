"""Acumen's files: mistakes, refusals, limits, and the commands other than `run`."""

import itertools
import unittest

from PIL import Image, ImageSequence

from runner.command import CommandTest, table

FAILED, REFUSED = 1, 2


def main(initially, always=""):
    return f"model Main(simulator) =\ninitially {initially}\nalways {always}\n"


def later(initially, action):
    """A model that comes to the action at t = 1."""
    return main(f"t = 0, t' = 1, {initially}", f"t' = 1, if t >= 1 then {action} noelse")


class Files(CommandTest):
    def acm(self, text, *options, verb="run", status=0):
        return self.hyb(verb, self.write("m.acm", text), *options, status=status)

    def rows(self, text, *options):
        return table(self.acm(text, *options)[0])

    def expect(self, status, mistakes):
        for text, pattern in mistakes:
            with self.subTest(pattern):
                self.assertRegex(self.acm(text, status=status)[1], pattern)


class Mistakes(Files):
    def test_syntax(self):
        self.expect(REFUSED, [
            (main("x = 0 y = 0"), r"m.acm:2:17: error: expected .*`,`.*not `y`(.|\n)*comma missing"),
            (main("x = 0,"), r"m.acm:3:1: error(.|\n)*never after the last"),
            (main("x = 0", "if x > 0 then x + = 0"), r"m.acm:3:.*(.|\n)*ends in `else` or `noelse`"),
            (main("x = .5"), r"m.acm:2:15: .*0\.5"),
            (main("x = 0", "x = a.b.c"), r"one level only"),
            (main("x = 0 /* open"), r"m.acm:2:17: .*never closed"),
            (main("x = 3000000000"), r"does not fit in 32 bits"),
            ("model M() =", r"no `model Main"),
            ("", r"no `model Main"),
            (main("x = 0") * 2, r"m.acm:4:7: .*defined twice(.|\n)*m.acm:1:7"),
            ('#include "gone.acm"\n' + main("x = 0"), r"m.acm:1:10: .*gone.acm"),
        ])

    def test_what_is_left_out_is_refused_by_name(self):
        self.expect(REFUSED, [
            (main("x = [1 .. 2]"), r"m.acm:2:.*intervals"),
            (main("x = [1..2]"), r"m.acm:2:.*intervals"),
            (main("x = 1 +/- 0.1"), r"m.acm:2:.*intervals"),
            ('#semantics "2014 Reference"\n' + main("x = 0"), r'm.acm:1:.*semantics "2014 Reference"'),
            ('#semantics "2015 Enclosure"\n' + main("x = 0"), r'm.acm:1:.*semantics "2015 Enclosure"'),
            ("class Main(simulator)\n private x := 0; end\nend", r"m.acm:1:1: .*`class`"),
            (main("d = create Device(0)"), r"m.acm:2:.*`Device`"),
            (main("x = rand()"), r"m.acm:2:.*`rand`"),
            (main("x = 0", 'simulator.method + = "Taylor"'), r'm.acm:3:.*"Taylor"'),
        ])

    def test_at_the_start(self):
        self.expect(REFUSED, [
            (main("a = 1, b = a"), r"m.acm:2:22: .*only parameters"),
            (main("x = 0, x'' = 0"), r"`x''` is declared, but `x'` is not"),
            (main("speed = 0", "sped = 1"), r"`sped` is not declared(.|\n)*did you mean `speed`"),
            (main("x = 0", "simulator.endtime + = 1"), r"no `endtime`(.|\n)*did you mean `endTime`"),
            (main("x = 0", "simulator.timeStep + = 0"), r"m.acm:3:.*`timeStep` must be"),
            (main("x = 0", "x + = x + 1"), r"m.acm:3:.*does not end: `x`"),
            (main("v = (0, 0)", "v(0) = 1"), r"an element of `v`"),
            (main("x = 0", "x * x = 2"), r"not linear in `x`"),
            (main("x = 0, y = 0", "x + y = 1, x + y = 2"), r"no single solution"),
            (main("x = 0", "x = 1, x + 1 = 2"), r"no variable left"),
            (main("x = 0, x' = 0, L = 0", "L = x'^2, L'[x']' = 0"), r"needs `x''`"),
        ])

    def test_during_the_run(self):
        part = "model Part(other) = initially x = 0 always x = other.t\n"
        self.expect(FAILED, [
            (later("x = 0", "x + = 1, x + = 1"), r"m.acm:3:.*at t = 1, `x` has two active assignments(.|\n)*other"),
            (later("x = 0", "x = 1, x = 2"), r"at t = 1, `x` has two active equations"),
            (later("a = 0, b = 0", "a = b, b = a + 1"), r"cycle: `a` needs `b` needs `a`"),
            (later("a = 0", "a = a"), r"cycle"),
            (later("v = (0, 0)", "v + = (1, 2, 3)"), r"a vector of 2, and cannot become a vector of 3"),
            (later("v = (0, 0), x = 0", "x = v(round(t) + 1)"), r"outside a vector of 2"),
            (later("v = (0, 0), x = 0", "x = v(t)"), r"an integer is needed"),
            (later("v = (0, 0)", "v + = v - 1"), r"`-` cannot combine"),
            (later("x = 0", 'x + = "a" + 1'), r"a number is needed here, not a string"),
            (later("x = 0", "match t with [1 -> x + = 1]"), r"no label(.|\n)*`1 == 1.0` is false"),
            (later("x = 0", "x + = x + 1"), r"at t = 1\b"),
            (later("x = 0", "if x == 0 then create Part(self), x + = 1 noelse") + part, r"only into itself"),
            (later("p = create P(), x = 0", "terminate p") + "model P() =", r"has been terminated"),
            (main("x = 0, x' = 1", "if x < 1 then x' = 1 noelse"), r"m.acm:2:18: .*`x'` has no active equation"),
            (main("x = 0, x' = 1, x'' = 0", "x'' = 0, if x >= 1 then x' = 1 noelse"), r"two orders"),
        ])

    def test_a_mistake_that_is_never_reached_is_a_warning(self):
        out, err = self.acm(main("x = 0", "if x > 0 then x + = typo noelse"), "--rows", "last")
        self.assertEqual(out, "time,x\n10,0\n")
        self.assertRegex(err, r"m.acm:3:28: warning: `typo` is not declared")

    def test_set_needs_something_to_set(self):
        self.assertIn("no start value for `y`", self.acm(main("x = 0"), "--set", "y=1", status=REFUSED)[1])

    def test_what_needs_the_other_language(self):
        self.assertIn("rk4 and euler", self.acm(main("x = 0"), "--method", "taylor", status=REFUSED)[1])
        self.assertIn("not solved", self.acm(main("x = 0"), verb="solve", status=REFUSED)[1])

    def test_limits(self):
        chain = range(4000)
        doubled = "let v = (v, v) in " * 30
        self.expect(REFUSED, [
            (main("x = " + "-" * 2000 + "1"), r"nested more than 1000"),
            (main("x = " + "(" * 100000), r"nested more than 1000"),
            (main("x = " + "let v = 0 in " + doubled + "v"), r"too large"),
            (main("x = 0:2000000000"), r"too large"),
            (main("x = det(zeros(1000, 1000))"), r"too large"),
            (main("x = let v = 0 in " + "let v = ((v), (v)) in " * 17 + "1"), r"too large|nested more than 32"),
            (main("m = create M()") + "model M() = initially m = create M()", r"a chain of more than"),
            (main("x = 0", "foreach i in 0:30000 do create M()") + "model M() =", r"more than 20000 objects"),
            (main(", ".join(f"x{i} = 0" for i in [*chain, 4000]), ", ".join(f"x{i} = x{i + 1} + 1" for i in chain)),
             r"a chain of more than"),
        ])


class Use(Files):
    GROWTH = main("x = 0, x' = 1, y = 0, _plot = (x)", "x' = 1, y = -x, simulator.endTime + = 1")
    LAUNCH = main(
        "t = 0, t' = 1, done = false, _3DView = ((0, -9, 0), (0, 0, 0))",
        "t' = 1, simulator.endTime + = 3, if t >= 1 && not(done) then create Rocket(), done + = true noelse",
    ) + """model Rocket() = initially height = 0, height' = 1, _3D = ()
        always height' = 1, if height >= 1 then terminate self noelse,
          _3D = (Sphere center = (0, 0, height) size = 0.5 color = red
                 (Text content = format("%.1f m", height) color = blue))"""

    def test_files_as_windows_saves_them(self):
        clean = self.rows(self.GROWTH)
        saved = "\ufeff// größer\n" + self.GROWTH
        self.assertEqual(self.rows(saved.replace("\n", "\r\n")), clean)

    def test_every_thins_the_rows_and_leaves_the_solution(self):
        rows = self.rows(self.GROWTH, "--every", "0.25", "--rows", "grid")
        self.assertEqual([(row["time"], row["y"]) for row in rows[1:3]], [("0.25", "-0.25"), ("0.5", "-0.5")])

    def test_vars_may_name_an_object_that_comes_later(self):
        text = main("t = 0, t' = 1, b = 0", "t' = 1, if t >= 1 && b == 0 then b + = create B() noelse")
        rows = self.rows(text + "model B() = initially x = 4, y = 5", "--vars", "b.x,t", "--until", "2")
        self.assertEqual((rows[0], rows[-1]), ({"time": "0", "t": "0", "b.x": ""}, {"time": "2", "t": "2", "b.x": "4"}))

    def test_check_and_show(self):
        self.assertEqual(self.acm(self.GROWTH, verb="check"), ("", ""))
        self.acm(main("x = y"), verb="check", status=REFUSED)
        self.assertIn("y becomes -x", self.acm(self.GROWTH, verb="show")[0])

    def test_plot_follows_plot_and_shows_later_objects(self):
        picked = self.acm(self.GROWTH.replace("y =", "other ="), verb="plot")[0]
        self.assertNotIn("other", picked)
        self.assertNotIn("x'", picked)
        self.assertIn("height", self.acm(self.LAUNCH, "--vars", "Rocket*", verb="plot")[0])

    def test_animation_shows_objects_while_they_live(self):
        self.acm(self.LAUNCH, "-o", "a.gif", "--fps", "4", verb="animate")
        reds = []
        with Image.open(self.folder / "a.gif") as film:
            for frame in ImageSequence.Iterator(film):
                colours = frame.convert("RGB").getcolors()
                reds.append(any(r > 150 and g < 60 and b < 60 for _, (r, g, b) in colours))
        self.assertEqual([shown for shown, _ in itertools.groupby(reds)], [False, True, False])

    def test_sweep_and_script(self):
        text = main("x = 0, x' = 0, speed = 1", "x' = speed, if x >= 1 then simulator.endTime + = 12 noelse")
        out, _ = self.acm(text, "--vary", "speed=[0.0625, 2]", "--report", "last(x)", verb="sweep")
        self.assertEqual(out, "speed,last(x),status\n0.0625,0.625,ok\n2,24,ok\n")
        script = 'r = simulate(load("m.acm").Main(speed = 3))\nprint(r.x(11), max(r.x))'
        self.assertEqual(self.hyb(self.write("s.hyb", script))[0], "33 36\n")


if __name__ == "__main__":
    unittest.main()
