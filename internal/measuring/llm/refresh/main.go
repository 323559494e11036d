// Refresh rewrites the built-in catalog of models from a copy of LiteLLM's table:
//
//	go run ./internal/measuring/llm/refresh model_prices_and_context_window.json
package main

import (
	"log"
	"os"

	"github.com/digline/digline-go/internal/measuring/llm"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name a copy of LiteLLM's model_prices_and_context_window.json")
	}
	table, err := os.ReadFile(os.Args[1])
	if err == nil {
		table, err = llm.FromLiteLLM(table)
	}
	if err == nil {
		err = os.WriteFile("internal/measuring/llm/catalog.jsonl", table, 0o666)
	}
	if err != nil {
		log.Fatal(err)
	}
}
