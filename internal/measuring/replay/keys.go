package replay

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/internal/measuring/recording"
)

// otherModelKeys are those of the hosts of models that digline does not call itself, and an application may.
var otherModelKeys = strings.Fields(`
	AI_GATEWAY_API_KEY AZURE_API_KEY CEREBRAS_API_KEY COHERE_API_KEY CO_API_KEY DASHSCOPE_API_KEY DEEPINFRA_API_KEY
	DEEPSEEK_API_KEY FIREWORKS_API_KEY GOOGLE_GENERATIVE_AI_API_KEY GROQ_API_KEY MISTRAL_API_KEY MOONSHOT_API_KEY
	NVIDIA_API_KEY OPENROUTER_API_KEY PERPLEXITY_API_KEY REPLICATE_API_TOKEN TOGETHER_API_KEY VOYAGE_API_KEY
	XAI_API_KEY`)

// cloudAddresses lead to models that a cloud's own credentials pay for. Those also open the application's
// databases and buckets, so they get no dummy: a replay-only run points these variables at the gateway instead.
var cloudAddresses = []string{"AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "GOOGLE_VERTEX_BASE_URL"}

// modelKeys lists the variables whose keys pay for models and for nothing else.
func modelKeys() []string {
	isGeneral := func(name string) bool { return strings.HasPrefix(name, "AWS_") && !strings.Contains(name, "BEDROCK") }
	return append(slices.DeleteFunc(llm.KeyVariables(), isGeneral), otherModelKeys...)
}

var (
	namesDotenv = regexp.MustCompile(`(?i:dotenv)|\B\.env\b`)
	// overriding matches the ways to prefer a .env file to the environment: a loader's option
	// or function, a loader's command, and a shell that reads the file.
	overriding = regexp.MustCompile(`(?i)over(ride|write)"?\s*[=:]\s*"?(true|1)|\.overload[(!]|dotenv_values|` +
		`dotenv\.parse|(dotenv|env-?file).*[\s"'](-o|--over(ride|load))\b|(source|(^|[\s;&"'])\.)\s+\S*\.env\b|` +
		`export\s+\$\(.*\.env\b`)
)

// mayLoadDotenv passes over prose, and over Node's process.env.
func mayLoadDotenv(name string, text []byte) bool {
	return path.Ext(name) != ".md" && path.Base(name) != ".gitignore" && namesDotenv.Match(text)
}

func (s *Setup) addressInDotenv() bool {
	return slices.ContainsFunc(s.Upstreams, func(u Upstream) bool { return u.InDotenv })
}

// loaders digests the files that may load a .env which has both an address and a key. That the
// calls went through the gateway shows that they do not override it, but only until one is edited.
func (s *Setup) loaders() (digests []byte) {
	if !s.keyInDotenv || !s.addressInDotenv() || s.Sources == nil {
		return nil
	}
	for name, text := range s.Sources {
		if mayLoadDotenv(name, text) {
			digests = append(digests, recording.DigestOf(text).String()...)
		}
	}
	return digests
}

// DummiesHold reports whether a replay-only run leaves the application with no way to spend.
//
// One that loads .env over its environment gets the real keys back. It is then free only while all of them go to
// the gateway: .env sets no upstream and holds no other model's key, and only the suite names an upstream's host.
func (s *Setup) DummiesHold(suiteFile string) bool {
	if !s.keyInDotenv || s.Sources == nil {
		return true
	}
	overrides, wayPast := false, s.strayKeyInDotenv || s.addressInDotenv()
	for name, text := range s.Sources {
		namesHost := func(u Upstream) bool { return bytes.Contains(text, []byte(u.URL.Host)) }
		wayPast = wayPast || name != suiteFile && slices.ContainsFunc(s.Upstreams, namesHost)
		overrides = overrides || mayLoadDotenv(name, text) && overriding.Match(text)
	}
	return !overrides || !wayPast
}
