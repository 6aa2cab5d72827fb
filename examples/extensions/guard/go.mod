module guard

go 1.19

require rein v0.0.0

replace rein => ./rein
