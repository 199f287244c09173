hyb = executable(
  'hyb',
  files(
    'command.c',
    'console.c',
    'inspect.c',
    'main.c',
    'options.c',
    'run.c',
    'sweep.c',
  ),
  c_args: '-DHYB_VERSION="@0@"'.format(meson.project_version()),
  dependencies: core_dependency,
  build_by_default: false,
)
