package main

import (
	"github.com/digline/digline-go/internal/measuring/provider"
	"github.com/digline/digline-go/internal/measuring/target"
)

// providers is the only way in to the makers' SDKs, which compile slowly.
var providers target.Providers = provider.Open
