package local

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"
)

const startPatience = time.Minute

// errCopying is progress: loading and syncing take as long as the data is large.
var errCopying = errors.New("still copying data")

// final marks an error that trying again cannot mend.
type final struct{ error }

// poll calls try until it succeeds, fails for good, or has shown no progress for patience.
func poll(ctx context.Context, patience time.Duration, try func() error) error {
	deadline := time.Now().Add(patience)
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		err := try()
		if err == nil {
			return nil
		}
		if f, ok := errors.AsType[final](err); ok {
			return f.error
		}
		if errors.Is(err, errCopying) || redis.IsLoadingError(err) {
			deadline = time.Now().Add(patience)
		}
		if time.Now().After(deadline) {
			return err
		}
		if ended := sleep(ctx, pause); ended != nil {
			return fmt.Errorf("%w (%s)", ended, err.Error())
		}
	}
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
