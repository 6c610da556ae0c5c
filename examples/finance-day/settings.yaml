four_eyes: {enabled: true}
controls:
  hold_above: {EUR: "4000"}
  duplicates_within: 30d
