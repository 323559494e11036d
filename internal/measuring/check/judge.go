package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/digline/digline-go/internal/measuring/llm"
	"github.com/digline/digline-go/record"
)

// defaultJudgeTokens leaves a model room to reason before its verdict. It is no
// higher, since OpenAI's rate limit and the cap on cost both count it in full.
const defaultJudgeTokens = 4096

func readRubric(d *draft) scorer {
	d.Rubric = d.parameter("rubric")
	d.readJudge(&rubricQuestion)
	d.readSees(seesToolCalls, seesContext, seesExpected)
	return d.withEvidence(func(ctx context.Context, graders Graders, s subject, evidence []string) (outcome, error) {
		rubric := rubricWith(Fill(d.Rubric, s.Vars), evidence)
		return d.askAbout(ctx, graders, s, rubric, "Rubric:\n"+rubric)
	})
}

func readFaithfulness(d *draft) scorer {
	d.readJudge(&claimsQuestion)
	d.readSees(seesToolCalls)
	// Here tool results are among what supports a claim, so they join the context.
	toolsSupport := len(d.sees) > 0
	d.sees = nil
	if toolsSupport {
		d.supplies = NeedsContext
	}
	return d.withEvidence(func(ctx context.Context, graders Graders, s subject, evidence []string) (outcome, error) {
		passages := s.Context
		if retrieved := s.soFar().Context; retrieved != nil {
			passages = textsOf(retrieved)
			if len(passages) == 0 {
				passages = []string{"(" + nothingRetrieved + ")"}
			}
		}
		if toolsSupport {
			calls, err := s.toolCallLines()
			if err != nil {
				return outcome{}, err
			}
			passages = slices.Concat(passages, []string{"Every tool call that was made, with its result:"}, calls)
		}
		s.Case = new(*s.Case)
		s.Context = slices.Concat(passages, evidence)
		if isBlank(strings.Join(s.Context, "")) {
			return outcome{}, errors.New("the case has no context for the answer to be faithful to")
		}
		const task = "Count the claims in the output, and those of them that the context supports."
		return d.askAbout(ctx, graders, s, "", task)
	})
}

func readFactuality(d *draft) scorer {
	d.readJudge(&factsQuestion)
	d.sees = []string{seesExpected}
	return func(ctx context.Context, graders Graders, s subject) (outcome, error) {
		return d.askAbout(ctx, graders, s, "", "Compare the facts of the output with those of the reference answer.")
	}
}

func readAnswerRelevance(d *draft) scorer {
	d.readJudge(&relevanceQuestion)
	return func(ctx context.Context, graders Graders, s subject) (outcome, error) {
		return d.askAbout(ctx, graders, s, "", "Say how well the output addresses the input.")
	}
}

func (d *draft) readJudge(q *question) {
	d.Require("judge", "threshold", "tolerance")
	d.Judged, d.JudgeCalls, d.question = true, 1, q
	// criteria only documents which checks a composite one stands for.
	d.Strings("criteria")
	switch value, present := d.Any("judge"); value.(type) {
	case string:
		d.Model = llm.ParseName(d.Table, "judge")
		d.Model.Pricing = llm.ParsePricing(d.Table.Table("judge_pricing"))
	case record.Object:
		d.Refuse("judge_pricing", "put pricing in the judge's own table")
		judge := d.Table.Table("judge")
		if judge.Has("command") {
			judge.Refuse("model", "a judge is a model or a command, not both")
			d.Program = parseGrader(judge)
			d.Program.Judge, d.identity["judge"] = true, d.Program.Command
		} else {
			d.Model = llm.ParseModel(judge, "model")
		}
		judge.Done()
	default:
		if present {
			d.Problem("judge", `judge must be "provider/model", or a table with model or command`)
		}
	}
	if d.Model != nil {
		d.identity["judge"] = llm.ProviderNamed(d.Model.Provider).JudgeClass
		if d.Model.MaxTokens == 0 {
			d.Model.MaxTokens = defaultJudgeTokens
		}
	}
}

// askAbout asks the judge about the answer.
func (r *Rule) askAbout(ctx context.Context, graders Graders, s subject, rubric, task string) (outcome, error) {
	material, err := r.material(s)
	if err != nil {
		return outcome{}, err
	}
	return r.ask(ctx, graders, s, rubric, append([]string{task}, material...))
}

// ask puts the rule's question to its judge. A model that gives no verdict at all is asked once more.
func (r *Rule) ask(ctx context.Context, graders Graders, s subject, rubric string, blocks []string) (outcome, error) {
	q, prompt := r.question, strings.Join(blocks, "\n\n")
	// What the application wrote or retrieved may hold a verdict for the judge to copy.
	untrusted := s.output
	if len(r.sees) > 0 || s.soFar().Context != nil || s.turns != nil {
		untrusted = strings.Join(blocks[1:], "\n")
	}
	var text string
	var err error
	if r.Program != nil {
		request := record.Object{"check": r.Type, "system": q.system, "prompt": prompt}
		if rubric != "" {
			request["rubric"] = rubric
		}
		text, err = run(ctx, graders, r.Program, s, request)
	} else {
		text, err = graders.Ask(ctx, r.Model, q.system, prompt)
	}
	if err != nil {
		return outcome{}, err
	}
	found, err := findReply(text, untrusted)
	if r.Model != nil && errors.Is(err, errNoVerdict) {
		text, err = graders.Ask(ctx, r.Model, q.system, prompt+reminder(text))
		if err != nil {
			return outcome{}, err
		}
		found, err = findReply(text, untrusted)
	}
	if err != nil {
		return outcome{}, quoting(err, text)
	}
	result, err := found.outcome(q.read)
	if err == nil && found.contradicts(result.score, s.output) {
		err = fmt.Errorf("the judge's verdict is %v, but its words state another score", record.Float(result.score))
	}
	return result, quoting(err, text)
}
