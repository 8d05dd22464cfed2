"""The client that the stand-ins for Databricks and for single sign-on know."""

import base64

CLIENT_ID = "0f6c1b9e-client"
CLIENT_SECRET = "loopback-client-secret-5d41402abc4b2a76"
CLIENT_LOGIN = "Basic " + base64.b64encode(f"{CLIENT_ID}:{CLIENT_SECRET}".encode()).decode()
