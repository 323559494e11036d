package starter

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/plumbing/parallel"
)

// modelVariableName is where the demo's application reads its model's address. No real key belongs to it.
const modelVariableName = "EXAMPLE_MODEL_URL"

type chatRequest struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
}

// AskModel is the demo's application: it retrieves a policy, and has a model answer with it.
// So that the demo needs no server, it also serves that model on listen until it has the reply.
func AskModel(ctx context.Context, listen, prompt, question string) (string, error) {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return "", fmt.Errorf("serve the example's model: %w", err)
	}
	model := &http.Server{Handler: http.HandlerFunc(ServeModel), ReadHeaderTimeout: time.Minute}
	model.SetKeepAlivesEnabled(false)
	var serving parallel.Group
	serving.Go(func() error { return model.Serve(listener) })
	defer func() { _, _ = model.Close(), serving.Wait() }()

	address, isSet := os.LookupEnv(modelVariableName)
	if !isSet {
		address = "http://" + listen + "/v1"
	}
	messages := []message{{Role: "system", Content: retrieve(prompt, question)}, {Role: "user", Content: question}}
	return complete(ctx, address, chatRequest{Model: "example-model", Messages: messages})
}

func complete(ctx context.Context, address string, chat chatRequest) (string, error) {
	body, err := json.Marshal(chat)
	if err != nil {
		return "", err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the model answered %s: %s", response.Status, reply)
	}
	return gjson.GetBytes(reply, "choices.0.message.content").Str, err
}
