"""Throwaway certificates for TLS on loopback."""

from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

OTHER_USES = [
    *("content_commitment", "key_encipherment", "data_encipherment", "key_agreement"),
    *("crl_sign", "encipher_only", "decipher_only"),
]


class Authority:
    def __init__(self, folder):
        self.folder = folder
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.certificate, _ = self._write("authority", self._key)

    def issue(self, name):
        """The paths of a certificate for 127.0.0.1 and of its key."""
        return self._write(name, ec.generate_private_key(ec.SECP256R1()))

    def _write(self, name, key):
        now = datetime.now(UTC)
        addresses = [x509.IPAddress(ip_address("127.0.0.1"))]
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key())
        usage = x509.KeyUsage(
            digital_signature=True,
            key_cert_sign=key is self._key,
            **dict.fromkeys(OTHER_USES, False),
        )
        certificate = (
            x509.CertificateBuilder(
                issuer_name=_named("authority"),
                subject_name=_named(name),
                public_key=key.public_key(),
                serial_number=x509.random_serial_number(),
                not_valid_before=now - timedelta(hours=1),
                not_valid_after=now + timedelta(days=1),
            )
            .add_extension(x509.BasicConstraints(key is self._key, None), critical=True)
            .add_extension(x509.SubjectAlternativeName(addresses), critical=False)
            # Since Python 3.13, `ssl` refuses a chain without these three.
            .add_extension(usage, critical=True)
            .add_extension(signer, critical=False)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .sign(self._key, hashes.SHA256())
        )
        pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
        paths = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        self.folder.mkdir(parents=True, exist_ok=True)
        paths[0].write_bytes(certificate.public_bytes(pem))
        paths[1].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain))
        return paths


def _named(name):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
