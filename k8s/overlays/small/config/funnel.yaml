funnels:
  - name: purchase
    steps: [APP_START, VIEW_ITEM, ADD_CART, PAY]
