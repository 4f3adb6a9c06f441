# The quick start with Meson, against an installed polyfat. -Dtargets=h100,cpu builds for fewer devices.
project('quickstart', 'c')

kernels = custom_target(
  'kernels',
  input: '../quickstart/scale.cu',
  output: ['kernels.o', 'kernels.h'],
  depfile: 'kernels.d',
  command: [find_program('polyfat'), 'build', '@INPUT@', '-o', '@OUTPUT0@', '--embed', 'kernels',
            '--depfile', '@DEPFILE@', '--quiet', '--for', get_option('targets')],
)
executable('quickstart', '../quickstart/main.c', kernels, dependencies: dependency('polyfat'))
