package starter

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/secret"
)

// sdk is a family of libraries that send their calls to address, unless variable says otherwise.
type sdk struct {
	provider, variable, address string
	// modules is a pattern for the names that code imports.
	modules string
}

var sdks = []sdk{
	{"openai", "OPENAI_BASE_URL", "https://api.openai.com/v1",
		`openai|langchain_openai|@langchain/openai|@ai-sdk/openai|@openai/agents|agents import .*\bRunner|` +
			`github\.com/openai/openai-go`},
	{"anthropic", "ANTHROPIC_BASE_URL", "https://api.anthropic.com",
		`anthropic|langchain_anthropic|@anthropic-ai/sdk|@langchain/anthropic|github\.com/anthropics/anthropic-sdk-go`},
	{"anthropic", "ANTHROPIC_BASE_URL", "https://api.anthropic.com/v1", `@ai-sdk/anthropic`},
	{"genai", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com",
		`google import genai|google\.genai|@google/genai|google\.golang\.org/genai`},
}

const (
	// importOf matches an import in Python, JavaScript or Go.
	importOf = `(?m)(^\s*(from|import) (\w+, *)*|\b(from|import|require)\s*\(?\s*["']|^\s*(\w+ )?")(%s)([\s.,/"']|$)`
	// modelVariable matches the names that lead to a model. Others, such as a database's, must not pass the gateway.
	modelVariable = `^(\w+_)?(OPENAI|ANTHROPIC|GEMINI|OPENROUTER|GROQ|MISTRAL|DEEPSEEK|TOGETHER|` +
		`LITELLM|VLLM|LLM|MODEL)_(BASE_URL|API_BASE|ENDPOINT)$`
	// setsAddress matches code that may give an SDK another address.
	setsAddress = `(?i)base_?url|api_?base|azure`
)

// upstreams is what init knows of where the application's calls go.
type upstreams struct {
	// Known gives the address of each variable.
	Known map[string]string
	// Unsure lists the variables whose address only the user knows.
	Unsure []string
}

// findUpstreams takes an address only from the environment, a .env file, or an SDK that nothing in
// the repository redirects. So the application's key goes where it would go without digline.
func findUpstreams(files repo.Snapshot, names []string, top, folder string) upstreams {
	seen, inDotenv := seenAddresses(top, folder)
	variables := slices.Collect(maps.Keys(seen))
	for _, s := range sdks {
		variables = append(variables, s.variable)
	}
	code := readCode(files, names, folder, variables)
	found := upstreams{Known: map[string]string{}}
	for _, variable := range slices.Compact(slices.Sorted(slices.Values(variables))) {
		// A shell may set one for other programs.
		if code.defaults[variable] == nil && !code.named[variable] && !inDotenv[variable] {
			continue
		}
		choices := seen[variable]
		if choices == nil && !code.named[variable] && !code.redirected[variable] {
			choices = code.defaults[variable]
		}
		choices = slices.Compact(slices.Sorted(slices.Values(choices)))
		if len(choices) == 1 && isPublicAddress(choices[0]) {
			found.Known[variable] = choices[0]
		} else {
			found.Unsure = append(found.Unsure, variable)
		}
	}
	return found
}

// seenAddresses gives each variable's value in the environment, or else its values in .env files.
func seenAddresses(top, folder string) (seen map[string][]string, inDotenv map[string]bool) {
	seen, inDotenv = map[string][]string{}, map[string]bool{}
	leadsToModel := regexp.MustCompile(modelVariable)
	var dirs []string
	for dir := path.Clean(folder); !slices.Contains(dirs, top); dir = path.Dir(dir) {
		dirs = append(dirs, filepath.Join(top, dir))
	}
	for _, file := range secret.Dotenvs(dirs...) {
		for name, value := range file.Values {
			if value != "" && leadsToModel.MatchString(name) {
				seen[name], inDotenv[name] = append(seen[name], value), true
			}
		}
	}
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value != "" && leadsToModel.MatchString(name) {
			seen[name] = []string{value}
		}
	}
	return seen, inDotenv
}

// codeFacts is what a repository's files say of each variable.
type codeFacts struct {
	// defaults holds the addresses of the SDKs that are imported.
	defaults          map[string][]string
	named, redirected map[string]bool
}

// readCode looks for imports below folder if it has code, and for all else everywhere.
func readCode(files repo.Snapshot, names []string, folder string, variables []string) codeFacts {
	facts := codeFacts{map[string][]string{}, map[string]bool{}, map[string]bool{}}
	isCode := func(file string) bool { return slices.Contains(codeKinds, path.Ext(file)) }
	if !slices.ContainsFunc(names, func(file string) bool { return isCode(file) && strings.HasPrefix(file, folder) }) {
		folder = ""
	}
	redirects := regexp.MustCompile(setsAddress)
	var imports []*regexp.Regexp
	for _, s := range sdks {
		imports = append(imports, regexp.MustCompile(fmt.Sprintf(importOf, s.modules)))
	}
	for _, file := range names {
		kind := path.Ext(file)
		if !isCode(file) && !slices.Contains(configKinds, kind) && !isScriptOrSettings(path.Base(file)) {
			continue
		}
		data, _ := repo.ReadFile(files, file, largestSource) // a larger one is data
		text := strings.ToLower(string(data))
		for _, variable := range variables {
			facts.named[variable] = facts.named[variable] || strings.Contains(text, strings.ToLower(variable))
		}
		for i, s := range sdks {
			if !isCode(file) || !strings.Contains(text, s.provider) && !strings.Contains(text, "agents") {
				continue
			}
			if strings.HasPrefix(file, folder) && imports[i].Match(data) {
				facts.defaults[s.variable] = append(facts.defaults[s.variable], s.address)
			}
			if strings.Contains(text, s.provider) && redirects.MatchString(text) {
				facts.redirected[s.variable] = true
			}
		}
	}
	return facts
}

// isScriptOrSettings matches such files as Makefile, Dockerfile and .envrc, but no .env that is loaded.
func isScriptOrSettings(name string) bool {
	isTemplate := strings.Contains(name, ".env") && !secret.IsDotenv(name)
	return isTemplate || strings.HasSuffix(strings.ToLower(name), "file")
}

// isPublicAddress reports whether an address is whole, and has no part that may hold a credential.
func isPublicAddress(text string) bool {
	address, err := url.Parse(text)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return false
	}
	return address.User == nil && address.RawQuery == "" && !strings.Contains(text, "${")
}

// add takes in what the user said, as NAME=ADDRESS.
func (u *upstreams) add(told []string) error {
	isName := regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString
	for _, pair := range told {
		name, address, _ := strings.Cut(pair, "=")
		if !isName(name) || !isPublicAddress(address) {
			return fmt.Errorf("--upstream takes a variable and an address with no credential or query, such as %s=%s",
				sdks[0].variable, sdks[0].address)
		}
		u.Known[name] = address
		u.Unsure = slices.DeleteFunc(u.Unsure, func(other string) bool { return other == name })
	}
	return nil
}

// inlineTable writes the known addresses as TOML.
func (u *upstreams) inlineTable() (string, error) {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(u.Known)) {
		address, err := asTOML(u.Known[name])
		if err != nil {
			return "", err
		}
		pairs = append(pairs, name+" = "+address)
	}
	if pairs == nil {
		return "", nil
	}
	return "{ " + strings.Join(pairs, ", ") + " }", nil
}
