"""From documents to verdicts: the registry, the cache and the workers."""

from derive.run.auditing import audit, audit_documents, check
from derive.run.outcome import Audit, Cited, Options, Outcome, State

__all__ = ["Audit", "Cited", "Options", "Outcome", "State", "audit", "audit_documents", "check"]
