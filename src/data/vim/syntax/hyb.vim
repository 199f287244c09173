" Syntax of hyb, the language for hybrid systems.
if exists('b:current_syntax')
  finish
endif

syntax keyword hybDeclaration model function const import
syntax keyword hybSection settings unknown initially always
syntax keyword hybKeyword if then elseif else match with when as for in do while end
syntax keyword hybKeyword create terminate draw return and or not
syntax keyword hybConstant true false self pi inf time
syntax keyword hybSpecial reinit pre der diff sample stop assert
syntax match hybNumber '\v(<\d+\.?\d*|\.\d+)([eE][-+]?\d+)?'
syntax match hybOperator /<+\|->\|['′″]/
syntax match hybEscape '\\[nt"\\]\|{{\|}}' contained
syntax region hybHole matchgroup=hybEscape start='{{\@!' end='}' oneline contained contains=TOP
syntax region hybString start='"' end='"' oneline contains=hybEscape,hybHole
syntax match hybComment '\(//\|#\).*' contains=@Spell
syntax region hybComment start='/\*' end='\*/' contains=@Spell

highlight default link hybDeclaration Structure
highlight default link hybSection Label
highlight default link hybKeyword Statement
highlight default link hybConstant Constant
highlight default link hybSpecial Function
highlight default link hybNumber Number
highlight default link hybOperator Operator
highlight default link hybEscape SpecialChar
highlight default link hybString String
highlight default link hybComment Comment

let b:current_syntax = 'hyb'
