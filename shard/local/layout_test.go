package local

import "testing"

func TestPortOfANodeThatIsDownIsNotClaimedAgain(t *testing.T) {
	var first, second claims
	defer first.release()
	defer second.release()
	held, err := first.claim(make([]ports, 1))
	must(t, err)
	got, err := second.claim([]ports{held[0]})
	must(t, err)
	if got[0].Client == held[0].Client || got[0].Bus == held[0].Bus {
		t.Errorf("both hold %v", got)
	}
}
