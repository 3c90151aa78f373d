package workload

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"

	"github.com/go-json-experiment/json"

	"github.com/rankgate/rankgate/board/fault"
	"github.com/rankgate/rankgate/cmd/internal/load"
	"github.com/rankgate/rankgate/gateway/api"
)

const zipfExponent = 1.1

// Sources returns a load.Plan's Source. Writes go in the ledger unless that is nil.
func (p Population) Sources(scenario Scenario, ledger *Ledger) func() load.Source {
	return func() load.Source {
		random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
		s := &source{Population: p, mix: scenario.mix, ledger: ledger, random: random}
		if p.Zipf {
			s.zipf = rand.NewZipf(random, zipfExponent, 1, uint64(p.Players-1))
		}
		return s
	}
}

type source struct {
	Population
	mix    []Operation
	ledger *Ledger
	random *rand.Rand
	zipf   *rand.Zipf
	// written lists the players that the request in flight increments.
	written []int
}

func (s *source) player() int {
	if s.zipf != nil {
		return int(s.zipf.Uint64())
	}
	return s.random.IntN(s.Players)
}

func (s *source) appendIncrement(out []byte, player int) []byte {
	s.written = append(s.written, player)
	return append(s.appendScore(out, player, step(player)), '}')
}

func (s *source) Next(request *load.Request) {
	operation := &s.mix[s.random.IntN(len(s.mix))]
	s.written = s.written[:0]
	request.Operation = operation.Name
	request.Path = append(append(request.Path, "/v1/boards/"...), s.Boards[s.random.IntN(len(s.Boards))]...)
	operation.build(s, request)
}

func (s *source) Done(answer load.Answer) string {
	if answer.Status != http.StatusOK {
		failure, result := explain(answer)
		s.ledger.note(result, s.written...)
		return failure
	}
	switch {
	case len(s.written) > 1:
		return s.batchDone(answer.Body)
	case s.ledger != nil && len(s.written) == 1 && bytes.Contains(answer.Body, []byte(`"`+NextSeason+`"`)):
		s.ledger.note(appliedNext, s.written...)
	default:
		s.ledger.note(applied, s.written...)
	}
	return ""
}

// whole spares the decoding of a batch's answer when no item failed.
func whole(body []byte) bool { return bytes.HasSuffix(bytes.TrimSpace(body), []byte(`"failed":0}`)) }

func (s *source) batchDone(body []byte) (failure string) {
	if whole(body) {
		s.ledger.note(applied, s.written...)
		return ""
	}
	var batch api.BatchResult
	if json.Unmarshal(body, &batch) != nil || len(batch.Results) != len(s.written) {
		s.ledger.note(unknown, s.written...)
		return "200 malformed_answer"
	}
	for i, item := range batch.Results {
		result := applied
		if item.Error != nil {
			failure, result = fmt.Sprintf("item %s", printable(item.Error.Code)), outcomeOf(item.Error.Code.Status(), item.Error.Code)
		}
		s.ledger.note(result, s.written[i])
	}
	return failure
}

// explain names the kind of a failure, and says what it means for a write.
func explain(answer load.Answer) (string, outcome) {
	switch {
	case !answer.Sent:
		return "cannot_connect", refused
	case errors.Is(answer.Err, os.ErrDeadlineExceeded):
		return "timeout", unknown
	case answer.Err != nil:
		return "connection_lost", unknown
	}
	var failure api.Failure
	if json.Unmarshal(answer.Body, &failure) != nil || failure.Error == nil {
		return fmt.Sprintf("%d %s", answer.Status, http.StatusText(answer.Status)), outcomeOf(answer.Status, "")
	}
	return fmt.Sprintf("%d %s", answer.Status, printable(failure.Error.Code)), outcomeOf(answer.Status, failure.Error.Code)
}

func outcomeOf(status int, code fault.Code) outcome {
	if code == fault.NotApplied || (status >= http.StatusMultipleChoices && status < http.StatusInternalServerError) {
		return refused
	}
	return unknown
}

// printable keeps what a server sent from steering the terminal.
func printable(code fault.Code) string {
	quoted := fmt.Sprintf("%.40q", string(code))
	return quoted[1 : len(quoted)-1]
}
