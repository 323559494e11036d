package project

import (
	"fmt"

	"github.com/digline/digline-go/gitstore"
	"github.com/digline/digline-go/gitstore/repo"
	"github.com/digline/digline-go/internal/measuring/suite"
	"github.com/digline/digline-go/record"
)

// TwinError refuses two suite files that resolve to one baseline.
func TwinError(layout gitstore.Layout, file, twin string) error {
	return fmt.Errorf("%s and %s are both suite %s of tenant %s in one store, so they would share %s: "+
		"give one of them another name",
		file, twin, layout.Suite, layout.Tenant, layout.Baseline())
}

// RefuseTwin refuses documents, which may be nil, that another suite file made
// and still claims. A suite file that was moved leaves no such file behind.
func (p *Project) RefuseTwin(documents ...*record.Run) error {
	for _, document := range documents {
		if document == nil || !document.HasProvenance() || document.Provenance.SuitePath == p.SuitePath {
			continue
		}
		twin := document.Provenance.SuitePath
		data, _ := repo.ReadFile(p.Files, twin, record.MaxDocumentBytes)
		identity, ok := suite.Identify(data)
		if !ok || identity.Tenant != p.Store.Tenant || identity.Name != p.Store.Suite {
			continue
		}
		if root, err := RootOf(p.Files, twin); err != nil {
			return err
		} else if root == p.Store.Root {
			return TwinError(p.Store.Layout, p.SuitePath, twin)
		}
	}
	return nil
}
