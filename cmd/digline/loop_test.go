package main

import (
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/digline/digline-go/internal/upkeep/starter"
)

func init() { scriptCommands["serve-example"] = serveExample }

// serve-example PROMPT_FILE serves the example's application at $URL.
func serveExample(ts *testscript.TestScript, _ bool, args []string) {
	file := ts.MkAbs(args[0])
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request map[string]string
		prompt, err := os.ReadFile(file)
		if err != nil || json.UnmarshalRead(r.Body, &request) != nil {
			http.Error(w, "no prompt or no question", http.StatusBadRequest)
			return
		}
		_ = json.MarshalWrite(w, map[string]string{"answer": starter.Answer(string(prompt), request["question"])})
	}))
	ts.Defer(server.Close)
	ts.Setenv("URL", server.URL)
}
