module rein

go 1.19
