package check

// IsType reports whether name is the type of a built-in check or aggregate.
func IsType(name string) bool {
	_, isCheck := definitions[name]
	return isCheck || name == repeatedType || aggregateClasses[name] != ""
}
