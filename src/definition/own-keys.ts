import type { Definition } from './definition.js'

const NEXT_SECTION = '## When a 401 does not go away'

export function publishesRecheck({ documents }: Definition): boolean {
  return (documents.contract.auth as { recheck?: string } | undefined)?.recheck !== undefined
}

function revocationSection(seconds: number): string {
  return `## How soon a revocation holds

A key that was issued elsewhere is checked with its issuer, whose answer is believed for ${seconds} second${seconds === 1 ? '' : 's'}. So \
a revocation there, or a change of plan or scopes, can take that long to hold here. A key that is revoked on this server \
stops at its next request. While the issuer cannot be asked, the answer is a 503, never a 401.

`
}

/**
 * What a service with `authenticate` must say that others need not: how late a revocation can be, and that a 503 may
 * come from its key store. The compiler adds it where the spec tells of such keys, and a server wherever it has the hook.
 */
export function withOwnKeys(definition: Definition): Definition {
  if (publishesRecheck(definition)) return definition
  const { auth, phrases, sentences, documents } = definition
  const { contract, limitsPage } = documents
  const seconds = auth.recheckMs / 1000
  const widened = (text: string): string =>
    text
      .replace(phrases['outage.database'] as string, phrases['outage.keyStore'] as string)
      .replace(phrases['outage.whenDatabase'] as string, phrases['outage.whenKeyStore'] as string)
  const unavailable = widened(sentences.unavailable)
  return {
    ...definition,
    sentences: { ...sentences, unavailable },
    documents: {
      ...documents,
      contract: {
        ...contract,
        sentences: { ...(contract.sentences as object), unavailable },
        auth: { ...(contract.auth as object), recheck: `${seconds}s` },
      },
      limitsPage: limitsPage
        .replace(/^\|.*\| `unavailable` \|.*|^\| `unavailable` \|.*/gm, widened)
        .replace(new RegExp(`^(?=${NEXT_SECTION}$)`, 'm'), revocationSection(seconds)),
    },
  }
}
