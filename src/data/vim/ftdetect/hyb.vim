autocmd BufRead,BufNewFile *.hyb setfiletype hyb
