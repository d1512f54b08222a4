package compute

// maxTypeWarnings keeps a generated source from filling the log.
const maxTypeWarnings = 10

// warnOfUncheckedTypes tells where a launch would let a wrong struct through.
func (c *core) warnOfUncheckedTypes(b *build) {
	if warnings := b.signatures.Warnings(); len(warnings) > 0 {
		c.logger.Warn("clkit: some arguments cannot be checked field by field", "program", b.recipe.label, "device", b.device,
			"count", len(warnings), "types", warnings[:min(len(warnings), maxTypeWarnings)])
	}
}
