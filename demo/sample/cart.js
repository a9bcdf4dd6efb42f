// A shopping cart is a list of { name, price, quantity }. Prices are in cents.

const SHIPPING = 499;
const FREE_SHIPPING_FROM = 5000;

export function subtotal(cart) {
  let sum = 0;
  for (const item of cart) {
    sum += item.price;
  }
  return sum;
}

export function total(cart) {
  const goods = subtotal(cart);
  const shipsFree = cart.length === 0 || goods >= FREE_SHIPPING_FROM;
  return shipsFree ? goods : goods + SHIPPING;
}
