import assert from 'node:assert/strict';
import { test } from 'node:test';
import { subtotal, total } from './cart.js';

test('an empty cart costs nothing', () => {
  assert.equal(total([]), 0);
});

test('a small order pays for shipping', () => {
  assert.equal(total([{ name: 'Rope', price: 1200, quantity: 1 }]), 1699);
});

test('three of an item cost three times as much', () => {
  assert.equal(subtotal([{ name: 'Rope', price: 1200, quantity: 3 }]), 3600);
});
