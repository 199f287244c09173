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

# These two see the public library alone.
executable(
  'unit_library',
  'unit/library.c',
  dependencies: [libhyb_dependency, dependency('glib-2.0'), cc.find_library('m')],
)
executable('control_loop', '../examples/library/control_loop.c', dependencies: libhyb_dependency)

test(
  'all',
  find_program('run.py'),
  args: ['--build', meson.project_build_root()],
  timeout: 1800,
)
subdir('fuzz')
