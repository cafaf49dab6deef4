# The CSV files of REES46's "eCommerce behavior data from multi category store".
ingest:
  actions:
    fields: {action: event_type}
  orders:
    types: {pay: [purchase]}
    fields: {type: event_type, orderId: user_session, amount: price}
  clicks: {enabled: false}
funnels:
  - name: purchase
    steps: [view, cart, purchase]
    breakdown: [brand]
sales: {by: [category_code]}
