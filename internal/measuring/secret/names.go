package secret

// IsDotenv reports whether a file's name is one that applications load settings from.
func IsDotenv(name string) bool { return isDotenv(name) }
