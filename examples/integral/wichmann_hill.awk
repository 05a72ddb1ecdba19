# Wichmann and Hill's generator of 2006. Call start(ENVIRON["NIGHTJAR_WH_SEEDS"]) once, and then uniform().
function start(seeds) {
  split(seeds, wh_state)
  split("11600 47003 23000 33000", wh_multiplier)
  split("2147483579 2147483543 2147483423 2147483123", wh_modulus)
}

function uniform(  part, sum) {
  for (part = 1; part <= 4; part++) {
    wh_state[part] = wh_state[part] * wh_multiplier[part] % wh_modulus[part]
    sum += wh_state[part] / wh_modulus[part]
  }
  return sum - int(sum)
}
