package secret

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// Dotenv is a .env file, which an application may load by itself.
type Dotenv struct {
	Path   string
	Values map[string]string
	// Unreadable marks a file whose values are not known, such as a password manager's pipe.
	Unreadable bool
	// Above marks a file that lies above the folders, where only some loaders look.
	Above bool
	// readings holds each way in which a loader may take the file.
	readings []map[string]string
}

// Dotenvs reads .env and its variants, such as .env.local, in each folder.
// If the first has no .env, it adds the nearest above that, as python-dotenv would find it.
func Dotenvs(dirs ...string) (files []Dotenv) {
	for _, dir := range dirs {
		// A folder that cannot be listed has no file that the application could read.
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if !IsDotenv(entry.Name()) {
				continue
			}
			path := filepath.Join(dir, entry.Name())
			// A folder of that name is a virtual environment.
			if info, err := os.Stat(path); err == nil && !info.IsDir() {
				files = append(files, readDotenv(path, info))
			}
		}
	}
	if len(dirs) == 0 {
		return nil
	}
	return append(files, dotenvAbove(dirs[0])...)
}

func dotenvAbove(start string) []Dotenv {
	for dir, below := start, ""; dir != below; dir, below = filepath.Dir(dir), dir {
		path := filepath.Join(dir, ".env")
		info, err := os.Stat(path)
		if err != nil || info.IsDir() {
			continue
		}
		if dir == start {
			break
		}
		file := readDotenv(path, info)
		file.Above = true
		return []Dotenv{file}
	}
	return nil
}

// IsDotenv reports whether a file's name is one that applications load settings from.
func IsDotenv(name string) bool {
	isSample := slices.Contains([]string{".example", ".sample", ".template", ".dist"}, filepath.Ext(name))
	return name == ".env" || strings.HasPrefix(name, ".env.") && !isSample
}

func readDotenv(path string, info os.FileInfo) Dotenv {
	file := Dotenv{Path: path, Values: map[string]string{}, Unreadable: true}
	if !info.Mode().IsRegular() { // reading a pipe would wait
		return file
	}
	data, err := os.ReadFile(path)
	file.Unreadable = err != nil
	text := strings.TrimPrefix(string(data), "\ufeff")
	// Each line is also read alone, since other loaders pass over one that is broken.
	for _, part := range append(strings.Split(text, "\n"), text) {
		variables, _ := godotenv.Unmarshal(part)
		// Other loaders also keep a $ that this one takes for a reference.
		verbatim, _ := godotenv.Unmarshal(strings.ReplaceAll(part, "$", `\$`))
		file.readings = append(file.readings, variables, verbatim)
		maps.Copy(file.Values, variables)
	}
	return file
}
