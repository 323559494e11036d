package record

// Kind is the form of an answer.
type Kind string

// The kinds of answer. Structured and conversation outputs are held as compact JSON text.
const (
	Text         Kind = "text"
	Structured   Kind = "structured"
	Conversation Kind = "conversation"
)

// MaxAnswerBytes is the largest answer that is judged.
const MaxAnswerBytes = 16 << 20

// Response is one answer of the target. A nil field was not reported, which
// differs from zero or empty.
type Response struct {
	// Context is what the application retrieved, best first.
	Context []Passage `json:"context,omitzero"`
	CostUSD *Float    `json:"cost_usd,omitzero"`
	// Ended says why a conversation ended.
	Ended  string `json:"ended,omitzero"`
	Finish string `json:"finish,omitzero"`
	// FirstTokenMS is how long a streamed answer took to begin.
	FirstTokenMS *Float `json:"first_token_ms,omitzero"`
	// History is the fixed messages that came before Turns.
	History   []Message `json:"history,omitzero"`
	Input     *string   `json:"input,omitzero"`
	Kind      Kind      `json:"kind,omitzero"`
	LatencyMS *Float    `json:"latency_ms,omitzero"`
	Output    *string   `json:"output,omitzero"`
	Oversize  bool      `json:"oversize,omitzero"`
	// Redacted says that a secret was removed from the answer or its tool calls.
	Redacted  bool       `json:"redacted,omitzero"`
	Steps     []Step     `json:"steps,omitzero"`
	ToolCalls []ToolCall `json:"tool_calls,omitzero"`
	// Tools names the tools called, in order; nil stands for an unnamed call.
	Tools []*string `json:"tools,omitzero"`
	// Turns is set for a conversation. The other fields then sum it up, as JoinTurns does.
	Turns    []Turn  `json:"turns,omitzero"`
	Usage    *Tokens `json:"usage,omitzero"`
	Withheld bool    `json:"withheld,omitzero"`
	Unknown  Unknown `json:",embed"`
}

// FinishLength is the Finish of an answer that the limit on tokens cut off.
const FinishLength = "length"

// Truncated reports whether the model had more to say.
func (r *Response) Truncated() bool { return r.Finish == FinishLength }

// NotReported marks a tool's name, result or status that the target did not give.
const NotReported = "not_reported"

// ToolCall is one call that the application made. An empty Status is a success.
type ToolCall struct {
	Arguments     *string `json:"arguments,omitzero"`
	Result        *string `json:"result,omitzero"`
	ResultAbsence string  `json:"result_absence,omitzero"`
	Status        string  `json:"status,omitzero"`
	Tool          string  `json:"tool,omitzero"`
	ToolAbsence   string  `json:"tool_absence,omitzero"`
	Unknown       Unknown `json:",embed"`
}

// Step is one move of an agent: a "model" turn, or a "tool" call with the fields of a ToolCall.
type Step struct {
	Actor         string  `json:"actor"`
	Arguments     *string `json:"arguments,omitzero"`
	Finish        string  `json:"finish,omitzero"`
	Index         int     `json:"index"`
	Result        *string `json:"result,omitzero"`
	ResultAbsence string  `json:"result_absence,omitzero"`
	Status        string  `json:"status,omitzero"`
	Tool          string  `json:"tool,omitzero"`
	ToolAbsence   string  `json:"tool_absence,omitzero"`
	Unknown       Unknown `json:",embed"`
}

// Usage is what a run consumed.
type Usage struct {
	Judge   Totals  `json:"judge"`
	Target  Totals  `json:"target"`
	Unknown Unknown `json:",embed"`
}

// SpentUSD is what the target and the judges cost together.
func (u *Usage) SpentUSD() Float { return u.Target.SpentUSD + u.Judge.SpentUSD }

// Totals sums the calls to one party. Counted is how many reported tokens.
type Totals struct {
	Calls          int     `json:"calls"`
	Counted        int     `json:"counted"`
	EveryCallSeen  *bool   `json:"every_call_seen,omitzero"`
	EveryCostKnown *bool   `json:"every_cost_known,omitzero"`
	SpentUSD       Float   `json:"spent_usd"`
	Tokens         *Tokens `json:"tokens,omitzero"`
	Unknown        Unknown `json:",embed"`
}

// Tokens counts one call or many. Input leaves out the cached tokens.
type Tokens struct {
	CacheRead  int64   `json:"cache_read_tokens,omitzero"`
	CacheWrite int64   `json:"cache_write_tokens,omitzero"`
	Input      int64   `json:"input_tokens"`
	Output     int64   `json:"output_tokens"`
	Thinking   *int64  `json:"thinking_tokens,omitzero"`
	Unknown    Unknown `json:",embed"`
}

// Count adds one call, whose tokens and cost may be unknown.
func (t *Totals) Count(tokens *Tokens, costUSD *Float) {
	t.Calls++
	t.EveryCostKnown = new(costUSD != nil && (t.EveryCostKnown == nil || *t.EveryCostKnown))
	if costUSD != nil {
		t.SpentUSD += *costUSD
	}
	if tokens == nil {
		return
	}
	t.Counted++
	if t.Tokens == nil {
		t.Tokens = &Tokens{Thinking: new(int64)}
	}
	sum := t.Tokens
	sum.Input += tokens.Input
	sum.Output += tokens.Output
	sum.CacheRead += tokens.CacheRead
	sum.CacheWrite += tokens.CacheWrite
	// A sum over only some of the calls would understate it.
	if sum.Thinking != nil && tokens.Thinking != nil {
		*sum.Thinking += *tokens.Thinking
	} else {
		sum.Thinking = nil
	}
}
