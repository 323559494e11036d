package approve_test

import (
	"strings"
	"testing"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/internal/approving/approve"
	"github.com/digline/digline-go/record"
	"github.com/digline/digline-go/register"
)

func TestARunThatWasDeletedMeanwhileIsNotPromoted(t *testing.T) {
	store, err := gitstore.Open(t.TempDir(), gitstore.Layout{Root: ".", Tenant: "default", Suite: "s"})
	if err != nil {
		t.Fatal(err)
	}
	gone := &record.Run{Tenant: "default", Suite: "s", CreatedAt: "2027-01-01T00:00:00+00:00", ConfigHash: "c0ffee"}
	_, err = approve.Writer{Store: store}.Install(t.Context(), approve.InstallRequest{Baseline: gone, Stored: true, Replacing: register.None})
	if err == nil || !strings.Contains(err.Error(), "was deleted meanwhile") {
		t.Errorf("got %v", err)
	}
}
