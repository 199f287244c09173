# What `import NAME` finds. The files are built into the program.
standard_library = files('control.hyb', 'electrical.hyb', 'mechanics.hyb')
