package secret

import (
	"strings"
	"testing"
)

func TestIsCredential(t *testing.T) {
	random := strings.Repeat("a1B2", 6)
	for variable, want := range map[string]bool{
		"OPENAI_API_KEY=ollama": true, "GROQ_APIKEY=abc": true, "HF_TOKEN=abc": true, "PGPASSWORD=hunter2": true,
		"AWS_ACCESS_KEY_ID=abc": true, "AWS_BEARER_TOKEN_BEDROCK=abc": true, "MYSQL_PWD=abc": true,
		"clientSecret=abc": true, "X-Api-Key=abc": true, "STRIPE_KEY=" + random: true, "LLM=sk-" + random: true,
		"DATABASE_URL=postgres://app:hunter2@db/app": true, "SENTRY_DSN=https://" + random + "@sentry.test/1": true,
		"STORAGE=AccountName=a;AccountKey=" + random: true, "OTEL_HEADERS=Authorization=Bearer abc": true,
		"BLOB=https://files.test/a?sig=abc": true, "PEM=-----BEGIN RSA PRIVATE KEY-----": true,

		"MAX_TOKENS=256": false, "TOKENIZER=cl100k_base": false, "SORT_KEY=name": false, "PWD=/home/a": false,
		"SSH_AUTH_SOCK=/tmp/agent": false, "GIT_AUTHOR_NAME=A": false, "USE_AUTH=true": false, "API_KEY=": false,
		"MODEL=claude-sonnet-4-20250514": false, "DATABASE_URL=postgres://app@db/app": false, "TOKEN_LIMIT=4096": false,
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/key.json": false, "GITHUB_SHA=" + random: false, "PATH=/bin:/usr/bin": false,
	} {
		name, value, _ := strings.Cut(variable, "=")
		if got := IsCredential(name, value); got != want {
			t.Errorf("IsCredential(%q, %q) = %v", name, value, got)
		}
	}
}
