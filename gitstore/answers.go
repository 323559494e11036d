package gitstore

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/digline/digline-go/internal/plumbing/disk"
	"github.com/digline/digline-go/record"
)

// The bounds on the answers that lie beside a suite's runs. Tests lower them.
var (
	maxRunAnswerBytes   int64 = 64 << 20
	maxSuiteAnswerBytes int64 = 256 << 20
)

// Answers lie beside their run and not in it, so that whatever copies a run
// cannot take them along, and whatever reads one does not pay for them.
func (l Layout) answersFolder() string { return path.Join(l.Runs(), ".answers") }

// Answers is the file of the answers that were kept beside a run.
func (l Layout) Answers(key string) string { return path.Join(l.answersFolder(), key+".jsonl") }

// answerLine is one line of that file. A later line for the same sample replaces an earlier one.
type answerLine struct {
	Case   string           `json:"case"`
	Sample int              `json:"sample"`
	Answer *record.Response `json:"answer"`
}

// AnswerWriter appends a run's answers as they come. It is safe for concurrent use.
type AnswerWriter struct {
	mu   sync.Mutex
	file *os.File
	size int64
	// fault is the first failed write, after which no more is tried.
	fault error
}

// AppendAnswers opens the answers of a run that has a journal, after those of its earlier attempts.
func (s *Store) AppendAnswers(key string) (*AnswerWriter, error) {
	full, err := s.Locate(s.Answers(key))
	if err != nil {
		return nil, err
	}
	if err := disk.MakeFolder(filepath.Dir(full)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(full, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	w := &AnswerWriter{file: file}
	w.size, w.fault = file.Seek(0, io.SeekEnd)
	if w.size > 0 {
		w.write([]byte("\n")) // a crash may have torn the last line
	}
	return w, nil
}

// HasRoom reports whether another answer may fit. The last quarter of the room
// is for failing answers, which are the ones that people look for.
func (w *AnswerWriter) HasRoom(failing bool) bool {
	room := maxRunAnswerBytes
	if !failing {
		room -= room / 4
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.fault == nil && w.size < room
}

// Add keeps an answer, and reports whether it did.
func (w *AnswerWriter) Add(caseID string, sample int, answer *record.Response) bool {
	line, err := json.Marshal(answerLine{caseID, sample, answer})
	return err == nil && w.write(append(line, '\n'))
}

func (w *AnswerWriter) write(line []byte) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.fault != nil || w.size+int64(len(line)) > maxRunAnswerBytes {
		return false
	}
	w.size += int64(len(line))
	_, w.fault = w.file.Write(line)
	return w.fault == nil
}

// Close ends the writing, and gives the first fault of it.
func (w *AnswerWriter) Close() error { return errors.Join(w.fault, w.file.Close()) }

// CopyAnswers gives a run the answers of the one that it completes, if those are still kept.
func (s *Store) CopyAnswers(from, to string) error {
	source, err := s.openAnswers(from)
	if source == nil {
		return err
	}
	defer source.Close()
	return s.write(s.Answers(to), func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

// openAnswers gives nil for a run that has none.
func (s *Store) openAnswers(key string) (*os.File, error) {
	full, err := s.Locate(s.Answers(key))
	if err != nil {
		return nil, err
	}
	file, err := os.Open(full)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return file, err
}

// ReadAnswers gives a run's answers to the wanted cases by id, whether they lie in it or beside it.
// Each has the place of its sample, and one that was not kept is empty.
func (s *Store) ReadAnswers(run *record.Run, wanted func(caseID string) bool) (map[string][]record.Response, error) {
	answers := map[string][]record.Response{}
	err := s.readAnswersBeside(run, wanted, answers)
	for i := range run.Results {
		switch result := &run.Results[i]; {
		case len(result.Responses) > 0 && wanted(result.ID):
			answers[result.ID] = result.Responses
		case result.ErrorKind != "": // its verdicts are of none of them
			delete(answers, result.ID)
		}
	}
	return answers, err
}

// readAnswersBeside passes over a line that a crash garbled.
func (s *Store) readAnswersBeside(run *record.Run, wanted func(string) bool, into map[string][]record.Response) error {
	file, err := s.openAnswers(run.Key())
	if file == nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, int(maxRunAnswerBytes)+1)
	for lines.Scan() {
		if !wanted(gjson.GetBytes(lines.Bytes(), "case").Str) {
			continue
		}
		var line answerLine
		err := json.Unmarshal(lines.Bytes(), &line)
		if err != nil || line.Answer == nil || line.Sample < 0 || line.Sample >= run.Provenance.Samples {
			continue
		}
		for len(into[line.Case]) <= line.Sample {
			into[line.Case] = append(into[line.Case], record.Response{})
		}
		into[line.Case][line.Sample] = *line.Answer
	}
	return lines.Err()
}

// RunsWithAnswers lists the keys that have a file of answers, oldest first. Not all need be stored runs.
func (s *Store) RunsWithAnswers() (keys []string, err error) {
	entries, err := s.ReadFolder(s.answersFolder())
	for _, entry := range entries {
		key, isAnswers := strings.CutSuffix(entry.Name(), ".jsonl")
		if isAnswers && record.IsName(key) {
			keys = append(keys, key)
		}
	}
	return keys, err
}

// DropAnswers removes the answers that were kept beside a run.
func (s *Store) DropAnswers(key string) error {
	full, err := s.Locate(s.Answers(key))
	if err != nil {
		return err
	}
	return disk.Remove(full)
}

// TrimAnswers holds the suite's answers to their bound, by dropping those of its oldest runs.
// It spares the newest whole run and the runs that are named, which together fit the bound.
func (s *Store) TrimAnswers(spared ...string) error {
	keys, err := s.RunsWithAnswers()
	if err != nil {
		return err
	}
	var total int64
	sizes := map[string]int64{}
	for _, key := range keys {
		if info, err := s.stat(s.Answers(key)); err == nil {
			sizes[key] = info.Size()
			total += info.Size()
		}
	}
	if total <= maxSuiteAnswerBytes {
		return nil
	}
	listing, err := s.List()
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(listing.Runs, func(run Summary) bool { return run.WholeAndLive() }); i >= 0 {
		spared = append(spared, listing.Runs[i].Key)
	}
	for _, key := range keys {
		if total <= maxSuiteAnswerBytes || slices.Contains(spared, key) {
			continue
		}
		if err := s.DropAnswers(key); err != nil {
			return err
		}
		total -= sizes[key]
	}
	return nil
}
