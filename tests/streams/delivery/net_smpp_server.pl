# An SMSC made of Net::SMPP. It prints its port, then each request as it understood it, as JSON Lines.
# It throttles the second submission, and gives ids in hex in responses but in decimal in receipts.
use strict;
use warnings;
use Encode qw(decode);
use JSON::PP;
use Net::SMPP;

$| = 1;
my $json = JSON::PP->new->ascii;
my $listener = Net::SMPP->new_listen('127.0.0.1', port => 0, timeout => 120) or die "cannot listen: $!";
print $listener->sockport, "\n";
my $client = $listener->accept or die "no client: $!";
my ($submissions, $id) = (0, 0x39f99dd5);

while (my $pdu = $client->read_pdu) {
    my $command = Net::SMPP::pdu_tab->{ $pdu->{cmd} }{cmd};
    my %seen = (command => $command, map { $_ => $pdu->{$_} } grep { !ref $pdu->{$_} && $_ ne 'data' } keys %$pdu);
    if ($command eq 'bind_transceiver') {
        $client->bind_transceiver_resp(seq => $pdu->{seq}, system_id => 'perl', sc_interface_version => "\x34");
    } elsif ($command eq 'submit_sm' && ++$submissions == 2) {
        $client->submit_sm_resp(seq => $pdu->{seq}, status => 0x58, message_id => '');
        next;
    } elsif ($command eq 'submit_sm') {
        my $data = $pdu->{short_message};
        $seen{header} = $pdu->{esm_class} & 0x40 ? unpack('H*', substr($data, 0, 1 + ord $data, '')) : '';
        $seen{text} = decode($pdu->{data_coding} == 8 ? 'UTF-16BE' : 'gsm0338', $data, Encode::FB_CROAK);
        $client->submit_sm_resp(seq => $pdu->{seq}, message_id => sprintf('%x', ++$id));
        $client->deliver_sm(
            async            => 1,
            esm_class        => 0x04,
            source_addr      => $pdu->{destination_addr},
            destination_addr => $pdu->{source_addr},
            short_message    => sprintf('id:%010d sub:001 dlvrd:001 stat:DELIVRD err:000 Text:', $id),
        );
    } elsif ($command eq 'unbind') {
        $client->unbind_resp(seq => $pdu->{seq});
    }
    print $json->encode(\%seen), "\n";
    last if $command eq 'unbind';
}
