package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
)

// RealPath is the absolute path of a file or folder, with links followed.
func RealPath(file string) (string, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s does not exist", absolute)
	}
	return resolved, err
}
