package shard

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rankgate/rankgate/board"
	"github.com/rankgate/rankgate/board/spec"
)

// JobKind is a kind of background work.
type JobKind string

// The kinds of job, and what their Subject is.
const (
	// Settle seals and settles a board's ended periods, and applies keep.
	Settle JobKind = "settle"
	// Tidy applies max_size and inactive_after.
	Tidy JobKind = "tidy"
	// Notify sends the webhook of a period.
	Notify JobKind = "notify"
	// Drop frees a dataset unless it is in use.
	Drop JobKind = "drop"
	// Purge frees a deleted board, given its region count and tags.
	Purge JobKind = "purge"
)

// Job is work on one generation of a board. Any job may run twice, or on two
// gateways at once; its lease only saves effort.
type Job struct {
	Kind                       JobKind
	Board, Generation, Subject string
	// Due is when a claimed job should have begun.
	Due   time.Time
	lease string
}

// NewJob returns a job for a board.
func NewJob(kind JobKind, b *board.Board, subject string) Job {
	return Job{Kind: kind, Board: b.Name, Generation: b.Generation, Subject: subject}
}

func (j Job) member() string {
	return string(j.Kind) + " " + j.Board + " " + j.Generation + " " + j.Subject
}

func purgeJob(b *board.Board) Job {
	return NewJob(Purge, b, strconv.Itoa(len(b.Definition.Regions))+" "+strings.Join(b.Tags, " "))
}

// upkeep returns the jobs that a board's definition calls for.
func upkeep(b *board.Board) (jobs []Job) {
	def := b.Definition
	if slices.ContainsFunc(def.Periods, func(c spec.Calendar) bool { return c.Name != spec.All }) {
		jobs = append(jobs, NewJob(Settle, b, ""))
	}
	if def.MaxSize != 0 || def.InactiveAfter != 0 {
		jobs = append(jobs, NewJob(Tidy, b, ""))
	}
	return jobs
}

// followUp returns the jobs that a change from one version to the next calls for.
func followUp(old, b *board.Board) []Job {
	jobs := upkeep(b)
	for period, dataset := range b.Datasets {
		if replaced := old.Dataset(period); replaced != dataset {
			jobs = append(jobs, NewJob(Drop, b, replaced))
		}
	}
	return jobs
}

func millis(at time.Time) string { return strconv.FormatInt(at.UnixMilli(), 10) }

func (s *Store) moveJob(ctx context.Context, job Job, from, to string) (bool, error) {
	reply, err := s.one(ctx, write, jobScript.call(metaTag, []string{s.keys.jobs()}, job.member(), from, to))
	return integer(reply) == 1, err
}

// Schedule makes a job due by the given time.
func (s *Store) Schedule(ctx context.Context, job Job, due time.Time) error {
	_, err := s.moveJob(ctx, job, "", millis(due))
	return err
}

// DueJobs returns up to limit jobs that are due, the longest waiting first.
func (s *Store) DueJobs(ctx context.Context, limit int) (jobs []Job, err error) {
	reply, err := s.one(ctx, read, plain(metaTag, "zrangebyscore", s.keys.jobs(), "-inf", millis(s.Now()), "withscores", "limit", 0, limit))
	for pair := range slices.Chunk(texts(reply), 2) {
		parts := strings.SplitN(pair[0], " ", 4)
		due, _ := strconv.ParseFloat(pair[1], 64)
		jobs = append(jobs, Job{JobKind(parts[0]), parts[1], parts[2], parts[3], time.UnixMilli(int64(due)), pair[1]})
	}
	return jobs, err
}

// Claim leases a due job, unless another gateway has. It falls due again when the lease ends.
func (s *Store) Claim(ctx context.Context, job *Job, lease time.Duration) (bool, error) {
	due := job.lease
	// The fraction tells our lease from one that ends in the same millisecond.
	job.lease = millis(s.Now().Add(lease)) + "." + strconv.Itoa(100+rand.IntN(900))
	return s.moveJob(ctx, *job, due, job.lease)
}

// Release ends a lease and sets when the job is next due, or with a zero time
// removes it. A job that was scheduled again meanwhile stays due.
func (s *Store) Release(ctx context.Context, job Job, next time.Time) error {
	to := ""
	if !next.IsZero() {
		// Rounded up, or the job would run just before its time and find nothing to do.
		to = millis(next.Add(time.Millisecond - 1))
	}
	_, err := s.moveJob(ctx, job, job.lease, to)
	return err
}
