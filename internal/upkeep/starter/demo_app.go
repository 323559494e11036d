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

type chatMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
}

type chatChoice struct {
	Message      chatMessage `json:"message"`
	FinishReason string      `json:"finish_reason"`
}

type chatReply struct {
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
}

// AskModel is the demo's application: it retrieves a policy, and has a model answer with it.
// So that the demo needs no server, it also serves that model on listen until it has the reply.
func AskModel(ctx context.Context, listen, prompt, question string) (string, error) {
	listener, err := net.Listen("tcp", listen)
	if err != nil {
		return "", fmt.Errorf("serve the example's model: %w", err)
	}
	model := &http.Server{Handler: http.HandlerFunc(serveModel), ReadHeaderTimeout: time.Minute}
	model.SetKeepAlivesEnabled(false)
	var serving parallel.Group
	serving.Go(func() error { return model.Serve(listener) })
	defer func() { _, _ = model.Close(), serving.Wait() }()

	address, isSet := os.LookupEnv(modelVariableName)
	if !isSet {
		address = "http://" + listen + "/v1"
	}
	messages := []chatMessage{{"system", retrieve(prompt, question)}, {"user", question}}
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

func serveModel(w http.ResponseWriter, r *http.Request) {
	var chat chatRequest
	if err := json.UnmarshalRead(r.Body, &chat); err != nil || len(chat.Messages) != 2 {
		http.Error(w, "send a system message and a question", http.StatusBadRequest)
		return
	}
	answer := chatMessage{"assistant", Answer(chat.Messages[0].Content, chat.Messages[1].Content)}
	w.Header().Set("Content-Type", "application/json")
	_ = json.MarshalWrite(w, chatReply{chat.Model, []chatChoice{{answer, "stop"}}})
}
