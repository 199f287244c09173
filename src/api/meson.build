exports = meson.current_source_dir() / 'exports.map'

libhyb = shared_library(
  'hyb',
  'hyb.c',
  c_args: version_argument,
  dependencies: core_dependency,
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  version: meson.project_version(),
  install: true,
)
libhyb_dependency = declare_dependency(link_with: libhyb, include_directories: '.')

install_headers('hyb.h')
import('pkgconfig').generate(
  name: 'hyb',
  description: 'Simulation of hybrid systems',
  libraries: ['-L${libdir}', '-lhyb'],
)
