// Package version says which digline this is.
package version

// number is set by a release build with -ldflags "-X".
var number = "0.2.0"

// String is the version that documents record.
func String() string { return number }
