# Each is tests/unit/NAME.c.
unit_tests = [
  'base',
  'blocks',
  'curves',
  'equations',
  'program',
  'syntax',
]

foreach name : unit_tests
  executable('unit_' + name, 'unit' / name + '.c', dependencies: core_dependency)
endforeach

test(
  'all',
  find_program('run.py'),
  args: ['--build', meson.project_build_root()],
  timeout: 1800,
)
subdir('fuzz')
