if exists('b:did_ftplugin')
  finish
endif
let b:did_ftplugin = 1

setlocal comments=://!,://,:# commentstring=//\ %s
setlocal makeprg=hyb\ check\ %:S
let b:undo_ftplugin = 'setlocal comments< commentstring< makeprg<'
