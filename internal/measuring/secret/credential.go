package secret

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// credentialName matches a name in capitals, with _ between its words.
	credentialName = lazily(`(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|AUTHORIZATION|` +
		`(API|ACCESS|PRIVATE|SECRET|MASTER|LICENSE|SUBSCRIPTION|ENCRYPTION|SIGNING)_?KEYS?|` +
		`(^|_)(PASS|PAT|AUTH|BEARER|COOKIE|JWT|SIG|SIGNATURE)|_PWD)(_|$)`)
	// settingName matches the name of a setting about a credential, such as TOKEN_FILE.
	settingName = lazily(`_(FILE|PATH|DIR|SOCK|URL|URI|ENDPOINT|HOST|DOMAIN|NAME|USER|USERNAME|TYPE|MODE|METHOD|` +
		`SCHEME|PROVIDER|HEADER|PARAM|PREFIX|SCOPES?|LIMIT|BUDGET|COUNT|LENGTH|SIZE|RATE|THRESHOLD|TTL|TIMEOUT|` +
		`ENABLED|MODEL|ENCODING)$|(^|_)(MAX|MIN|STOP|EOS|BOS|PAD)_TOKEN$`)
	// keyName may be a credential's, as STRIPE_KEY, or a setting's, as SORT_KEY.
	keyName = lazily(`(^|_)KEY(_\d+)?$`)
	// issuedKey matches the forms that well-known services give their keys.
	issuedKey = lazily(`(^|[\s=:,"'])((sk|pk|rk|pa)[-_][\w-]{20,}|` +
		`(gh[pousr]_|github_pat_|glpat-|xox[a-z]-|hf_|gsk_|xai-|pplx-|tvly-|lsv2_|pcsk_|r8_|npm_|AIza)[\w-]{16,}|` +
		`A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+)|-----BEGIN [A-Z ]*PRIVATE KEY`)
	// namedValue matches a part of a connection string, a query or a list of headers.
	namedValue = lazily(`([A-Za-z][\w-]*)"?\s*[=:]\s*"?((?:(?i:bearer|basic) )?[^\s;,&"]+)`)
	ordinary   = lazily(`^(\p{L}\p{Ll}{0,11}|[\d.]{1,7})$`)
	camelHump  = lazily(`([a-z])([A-Z])`)
)

// IsCredential reports whether a variable, a header or a query parameter holds
// a key, a token or a password. It goes by the name and by the form of the value.
func IsCredential(name, value string) bool { return len(credentialsIn(name, value)) > 0 }

// credentialsIn gives the value if it is a credential, or else its parts that are.
func credentialsIn(name, value string) []string {
	value = strings.TrimSpace(value)
	if namesCredential(name, value) {
		return []string{value}
	}
	var found []string
	for _, key := range issuedKey().FindAllStringSubmatch(value, -1) {
		if key[2] == "" {
			return []string{value}
		}
		if isRandom(key[2]) {
			found = append(found, key[2])
		}
	}
	if address := parseURL(value); address != nil {
		return append(found, credentialsInURL(address)...)
	}
	for _, pair := range namedValue().FindAllStringSubmatch(value, -1) {
		if namesCredential(pair[1], pair[2]) {
			found = append(found, pair[2])
		}
	}
	return found
}

func namesCredential(name, value string) bool {
	name = strings.ToUpper(strings.ReplaceAll(camelHump().ReplaceAllString(name, "${1}_$2"), "-", "_"))
	switch {
	case value == "", settingName().MatchString(name), isPath(value):
		return false
	case slices.Contains([]string{"true", "false", "yes", "no", "on", "off", "0", "1"}, strings.ToLower(value)):
		return false
	}
	keyLike := isRandom(value) || len(value) >= 16
	return credentialName().MatchString(name) || keyLike && keyName().MatchString(name)
}

func credentialsInURL(address *url.URL) (found []string) {
	if password, _ := address.User.Password(); password != "" {
		found = append(found, password)
	} else if isRandom(address.User.Username()) {
		found = append(found, address.User.Username())
	}
	for name, values := range address.Query() {
		if namesCredential(name, values[0]) {
			found = append(found, values[0])
		}
	}
	return found
}

func parseURL(value string) *url.URL {
	address, err := url.Parse(value)
	if err != nil || address.Host == "" {
		return nil
	}
	return address
}

// isPath tells the place of a key file from a key in base64, which has no dots.
func isPath(value string) bool {
	return strings.ContainsAny(value[:1], "/.~") && strings.Contains(value, "/") && strings.Contains(value, ".")
}

// isRandom reports whether a value has a stretch that is no word, date or version.
func isRandom(value string) bool {
	separates := func(r rune) bool { return !isWordRune(r) }
	for stretch := range strings.FieldsFuncSeq(value, separates) {
		digits := strings.ContainsFunc(stretch, unicode.IsDigit)
		letters := strings.ContainsFunc(stretch, unicode.IsLetter)
		if len(stretch) >= 20 || digits && (len(stretch) >= 10 || letters && len(stretch) >= 8) {
			return true
		}
	}
	return false
}

// isOrdinary reports whether a value is a plain word or a small number, as any text may hold.
func isOrdinary(value string) bool { return ordinary().MatchString(value) }

// isWordRune leaves out the scripts that put no space between words.
func isWordRune(r rune) bool { return r < 0x250 && (unicode.IsLetter(r) || unicode.IsDigit(r)) }
