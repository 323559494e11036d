package target

import "os"

// hasData cannot be known here: a look at the pipe would wait behind the child's own read.
func hasData(*os.File) bool { return false }
