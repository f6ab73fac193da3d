import { expect, test } from 'vitest'
import { nearestUntrusted, networkOf, trustIn } from './address.js'

test.each([
  ['an untrusted peer', '203.0.113.9', '198.51.100.1', '203.0.113.9'],
  ['one proxy', '10.0.0.1', '198.51.100.1', '198.51.100.1'],
  ['a forged first hop', '10.0.0.1', '1.1.1.1, 198.51.100.1, 10.0.0.2', '198.51.100.1'],
  ['a mapped peer', '::ffff:10.0.0.1', '::ffff:198.51.100.1', '198.51.100.1'],
  ['a port', '10.0.0.1', '198.51.100.1:51234', '198.51.100.1'],
  ['IPv6 with a port', '10.0.0.1', '[2001:db8:1:2:3:4:5:6]:443', '2001:db8:1:2::/64'],
  ['IPv6', '2001:db8:1:2:ffff::1', undefined, '2001:db8:1:2::/64'],
  ['garbage', '10.0.0.1', '198.51.100.1, unknown', '10.0.0.1'],
  ['no header', '10.0.0.1', undefined, '10.0.0.1'],
])('%s', (_name, peer, forwarded, expected) => {
  const { address } = nearestUntrusted(peer, { 'x-forwarded-for': forwarded }, trustIn(['10.0.0.0/8']))
  expect(networkOf(address)).toBe(expected)
})

test('a wrong proxy list names its setting', () => {
  expect(() => trustIn(['proxy.internal'])).toThrow(/LINTEL_TRUSTED_PROXIES.*CIDR/)
})
